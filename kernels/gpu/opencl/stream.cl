// The device code of a StreamLaunch of launch_arguments.h. The host defines SCALAR, VECTOR, FACTOR,
// OP_<operation>, and perhaps FP64 and CPU.

#ifdef FP64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

#if defined(OP_copy)
#define combined(b, c) (b)
#elif defined(OP_scale)
#define combined(b, c) (FACTOR * (b))
#elif defined(OP_add)
#define combined(b, c) ((b) + (c))
#elif defined(OP_triad)
#define combined(b, c) ((b) + FACTOR * (c))
#endif

// A CPU would otherwise read each line that it is about to overwrite.
#if defined(CPU) && defined(__clang__)
#define store(value, place) __builtin_nontemporal_store(value, place)
#else
#define store(value, place) (*(place) = (value))
#endif

typedef struct {
    uint count;
    uint unused;
    ulong element;
} Faults;

// As in test_data_pattern.h.
uint pattern(ulong number) {
    return 1 + (uint)((number * 0x9e3779b97f4a7c15UL) >> 44);
}

kernel void stream_fill(global SCALAR* a, global SCALAR* b, global SCALAR* c) {
    const ulong i = get_global_id(0);
    a[i] = 0;
    c[i] = pattern(2 * i + 1);
    b[i] = pattern(2 * i);
}

kernel void stream_sweep(global VECTOR* restrict a, global const VECTOR* restrict b,
                         global const VECTOR* restrict c) {
    const size_t i = get_global_id(0);
    store(combined(b[i], c[i]), a + i);
}

kernel void stream_check(global SCALAR* a, volatile global Faults* faults) {
    const ulong i = get_global_id(0);
    const bool is_wrong = a[i] != combined(pattern(2 * i), pattern(2 * i + 1));
    // It stops counting long before it could wrap around to zero.
    if (is_wrong && faults->count < 1U << 30 && atomic_inc(&faults->count) == 0)
        faults->element = i;
    a[i] = 0;
}
