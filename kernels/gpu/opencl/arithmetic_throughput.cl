// The device code of an ArithmeticLaunch of launch_arguments.h. The host defines SCALAR, VECTOR,
// WORDS (of a vector), CHAINS, STEPS, UNROLLED_PAIRS, SEED_ROWS, OP_<instruction>, and perhaps
// FP64, FP16 and PTX.

#ifdef FP64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

#if defined(FP16) && defined(PTX)
// NVIDIA's driver does not offer half precision, but lets the instruction through.
typedef uint vector;
vector splat(float number) {
    ushort bits;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(number));
    return bits * 0x10001U;
}
vector multiply_add(vector x, vector y, vector z) {
    asm("fma.rn.f16x2 %0, %0, %1, %2;" : "+r"(x) : "r"(y), "r"(z));
    return x;
}
#else
#ifdef FP16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#endif
typedef VECTOR vector;
#define splat(number) ((vector)((SCALAR)(number)))
// fma() is emulated where the hardware lacks it, and mad() is a call on some CPU drivers.
#pragma OPENCL FP_CONTRACT ON
#define multiply_add(x, y, z) ((x) * (y) + (z))
#endif

#if defined(OP_add)
#define stepped(x, partner, addend) ((x) + (addend))
#elif defined(OP_fma)
#define stepped(x, partner, addend) multiply_add(x, splat(factor), addend)
#elif defined(OP_transcendental)
#define stepped(x, partner, addend) native_exp2(-(x))
#elif defined(OP_mul32)
#define stepped(x, partner, addend) ((x) * (partner))
#elif defined(OP_mul24)
#define stepped(x, partner, addend) mul24(x, partner)
#endif

#define step_all(addend) \
    _Pragma("unroll") for (int k = 0; k < CHAINS; ++k) x[k] = stepped(x[k], x[k ^ 1], splat(addend))

#define add_words_to(sum)                                                  \
    _Pragma("unroll") for (int k = 0; k < CHAINS; ++k) {                   \
        union {                                                            \
            vector whole;                                                  \
            uint words[WORDS];                                             \
        } chain = {x[k]};                                                  \
        _Pragma("unroll") for (int i = 0; i < WORDS; ++i) sum += chain.words[i]; \
    }

#ifdef PTX
ulong2 ticks(void) {
    ulong cycles, nanoseconds;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(nanoseconds));
    asm volatile("mov.u64 %0, %%clock64;" : "=l"(cycles));
    return (ulong2)(cycles, nanoseconds);
}
#endif

kernel void arithmetic(global const vector* seeds, global uint* results, global ulong2* clocks,
                       uint rounds, float factor, float even, float odd, float last) {
    const uint item = get_global_id(0);
#ifdef PTX
    const ulong2 start = ticks();
#endif
    vector x[CHAINS];
#pragma unroll
    for (int k = 0; k < CHAINS; ++k) x[k] = seeds[item % SEED_ROWS * CHAINS + k];

    uint sum = 0;
#pragma unroll 1
    for (uint round = 0; round < rounds; ++round) {
#pragma unroll UNROLLED_PAIRS
        for (int pair = 1; pair < STEPS / 2; ++pair) {
            step_all(even);
            step_all(odd);
        }
        step_all(even);
        step_all(last);
#ifdef OP_transcendental
        add_words_to(sum);
#endif
    }
#ifndef OP_transcendental
    add_words_to(sum);
#endif
    results[item] = sum;
#ifdef PTX
    if (get_local_id(0) == 0) clocks[get_group_id(0)] = ticks() - start;
#endif
}
