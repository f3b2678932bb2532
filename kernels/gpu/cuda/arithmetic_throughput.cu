// The device code of an ArithmeticLaunch.
#include <cuda_fp16.h>

#include <type_traits>

#include "kernels/gpu/cuda/kernel_launchers.h"

namespace daisyflow::gpu::cuda {
namespace {

constexpr unsigned steps = ArithmeticLaunch::steps_per_round;

// They come as arguments, so that the compiler can neither fold nor drop a step.
template <typename Value>
struct Constants {
    Value factor, even, odd, last;
};

__device__ float multiply_add(float x, float y, float z) {
    return __fmaf_rn(x, y, z);
}
__device__ double multiply_add(double x, double y, double z) {
    return __fma_rn(x, y, z);
}
__device__ __half2 multiply_add(__half2 x, __half2 y, __half2 z) {
    return __hfma2(x, y, z);
}

// exp2f would wrap the one instruction in others, for subnormal results.
__device__ float hardware_exp2(float x) {
    asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
}

__device__ std::uint64_t nanoseconds() {
    std::uint64_t now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    return now;
}

template <Instruction instruction, typename Value>
__device__ Value stepped(Value x, Value partner, Value factor, Value addend) {
    if constexpr (instruction == Instruction::add)
        return x + addend;
    else if constexpr (instruction == Instruction::fma)
        return multiply_add(x, factor, addend);
    else if constexpr (instruction == Instruction::transcendental)
        return hardware_exp2(-x);
    else if constexpr (instruction == Instruction::mul32)
        return x * partner;
    else
        return __umul24(x, partner);
}

template <typename Value, unsigned chains>
__device__ std::uint32_t sum_of_words(const Value (&x)[chains]) {
    std::uint32_t words[sizeof x / sizeof(std::uint32_t)];
    memcpy(words, x, sizeof x);
    std::uint32_t sum = 0;
    for (const std::uint32_t word : words) sum += word;
    return sum;
}

template <Instruction instruction, typename Value>
__global__ void arithmetic(const Value* seeds, std::uint32_t* results, ulonglong2* clocks,
                           unsigned rounds, Constants<Value> constants) {
    constexpr unsigned chains = std::is_same_v<Value, __half2> ? ArithmeticLaunch::gpu_half_chains
                                                               : ArithmeticLaunch::gpu_chains;
    const unsigned item = blockIdx.x * blockDim.x + threadIdx.x;
    const std::uint64_t start_time = nanoseconds();
    const std::uint64_t start_cycle = clock64();
    Value x[chains];
    for (unsigned k = 0; k < chains; ++k)
        x[k] = seeds[item % ArithmeticLaunch::seed_rows * chains + k];

    std::uint32_t sum = 0;
#pragma unroll 1
    for (unsigned round = 0; round < rounds; ++round) {
#pragma unroll
        for (unsigned step = 0; step < steps; ++step) {
            const Value addend = step == steps - 1 ? constants.last
                                 : step % 2 == 0   ? constants.even
                                                   : constants.odd;
#pragma unroll
            for (unsigned k = 0; k < chains; ++k)
                x[k] = stepped<instruction>(x[k], x[k ^ 1U], constants.factor, addend);
        }
        if (instruction == Instruction::transcendental) sum += sum_of_words(x);
    }
    results[item] = instruction == Instruction::transcendental ? sum : sum_of_words(x);
    if (threadIdx.x == 0) {
        const std::uint64_t time = nanoseconds() - start_time;
        clocks[blockIdx.x] = {clock64() - start_cycle, time};
    }
}

template <Instruction instruction, typename Value>
void start(const ArithmeticLaunch& launch) {
    const auto value = [](float number) {
        if constexpr (std::is_same_v<Value, __half2>)
            return __float2half2_rn(number);
        else if constexpr (std::is_integral_v<Value>)
            return Value{};
        else
            return Value{number};
    };
    arithmetic<instruction, Value><<<launch.groups, launch.group_size>>>(
        static_cast<const Value*>(launch.seeds), static_cast<std::uint32_t*>(launch.results),
        static_cast<ulonglong2*>(launch.clocks), launch.rounds,
        {value(launch.factor), value(launch.even), value(launch.odd), value(launch.last)});
}

}  // namespace

void launch_arithmetic(const ArithmeticLaunch& launch) {
    using enum Instruction;
    const bool dp = launch.precision == Precision::dp;
    switch (launch.instruction) {
        case add:
            return dp ? start<add, double>(launch) : start<add, float>(launch);
        case fma:
            if (launch.precision == Precision::half) return start<fma, __half2>(launch);
            return dp ? start<fma, double>(launch) : start<fma, float>(launch);
        case transcendental:
            return start<transcendental, float>(launch);
        case mul32:
            return start<mul32, std::uint32_t>(launch);
        case mul24:
            return start<mul24, std::uint32_t>(launch);
    }
}

}  // namespace daisyflow::gpu::cuda
