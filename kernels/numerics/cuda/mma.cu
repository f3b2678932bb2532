// mma.sync, in the longest shape of each format.
#include "kernels/numerics/cuda/mma_register_fragments.cuh"
#include "kernels/numerics/cuda/tensor_cores.h"

#define TOOLKIT (100 * __CUDACC_VER_MAJOR__ + __CUDACC_VER_MINOR__)

// A kernel has its body only in the code for GPUs that have its instruction.
#if __CUDA_ARCH__ >= 800
#define SINCE_80(...) __VA_ARGS__
#else
#define SINCE_80(...)
#endif
#if __CUDA_ARCH__ >= 890
#define SINCE_89(...) __VA_ARGS__
#else
#define SINCE_89(...)
#endif

#define MMA_KERNEL(name, since, shape, input, output)                                              \
    __global__ void name(const void* all_a, const void* all_b, void* all_c) {                      \
        since(const Factors a(all_a); const Factors b(all_b);                                      \
              Accumulators<ELEMENT_##output> d(all_c); asm volatile(                               \
                  "mma.sync.aligned." #shape ".row.col." #output "." #input "." #input "." #output \
                  " " REGISTERS_##output ", {%4, %4, %5, %5}, {%6, %7}, " REGISTERS_##output ";"   \
                  : ACCUMULATOR_OPERANDS(d)                                                        \
                  : "r"(a.low), "r"(a.high), "r"(b.low), "r"(b.high));                             \
              d.store(all_c);)                                                                     \
    }

namespace daisyflow::numerics::cuda {
namespace {

MMA_KERNEL(fp16_to_fp32, SINCE_80, m16n8k16, f16, f32)
MMA_KERNEL(fp16_to_fp16, SINCE_80, m16n8k16, f16, f16)
MMA_KERNEL(bf16_to_fp32, SINCE_80, m16n8k16, bf16, f32)
MMA_KERNEL(tf32_to_fp32, SINCE_80, m16n8k8, tf32, f32)

#if TOOLKIT >= 1204
MMA_KERNEL(e4m3_to_fp32, SINCE_89, m16n8k32, e4m3, f32)
MMA_KERNEL(e5m2_to_fp32, SINCE_89, m16n8k32, e5m2, f32)
#else
constexpr Entry e4m3_to_fp32 = nullptr;
constexpr Entry e5m2_to_fp32 = nullptr;
#endif

#if TOOLKIT >= 1208
MMA_KERNEL(e4m3_to_fp16, SINCE_89, m16n8k32, e4m3, f16)
MMA_KERNEL(e5m2_to_fp16, SINCE_89, m16n8k32, e5m2, f16)
#else
constexpr Entry e4m3_to_fp16 = nullptr;
constexpr Entry e5m2_to_fp16 = nullptr;
#endif

__global__ void fp64_of_4(const void* all_a, const void* all_b, void* all_c) {
#if __CUDA_ARCH__ >= 800
    const unsigned at = 4 * blockIdx.x + threadIdx.x % 4;
    double& c = static_cast<double*>(all_c)[blockIdx.x];
    double d[2] = {c, c};
    asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
                 : "+d"(d[0]), "+d"(d[1])
                 : "d"(static_cast<const double*>(all_a)[at]),
                   "d"(static_cast<const double*>(all_b)[at]));
    __syncthreads();
    if (threadIdx.x == blockIdx.x % 32) c = d[blockIdx.x / 32 % 2];
#endif
}

__global__ void fp64_of_16(const void* all_a, const void* all_b, void* all_c) {
#if __CUDA_ARCH__ >= 900
    const double* a = static_cast<const double*>(all_a) + 16 * blockIdx.x + threadIdx.x % 4;
    const double* b = static_cast<const double*>(all_b) + 16 * blockIdx.x + threadIdx.x % 4;
    double& c = static_cast<double*>(all_c)[blockIdx.x];
    double d[4] = {c, c, c, c};
    asm volatile(
        "mma.sync.aligned.m16n8k16.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, "
        "{%4, %4, %5, %5, %6, %6, %7, %7}, {%8, %9, %10, %11}, {%0, %1, %2, %3};"
        : "+d"(d[0]), "+d"(d[1]), "+d"(d[2]), "+d"(d[3])
        : "d"(a[0]), "d"(a[4]), "d"(a[8]), "d"(a[12]), "d"(b[0]), "d"(b[4]), "d"(b[8]), "d"(b[12]));
    __syncthreads();
    if (threadIdx.x == blockIdx.x % 32) c = d[blockIdx.x / 32 % 4];
#endif
}

}  // namespace

std::vector<TensorInstruction> mma_instructions() {
    return {{"mma", {&fp16, &fp32, 16}, 80, any_later, 32, fp16_to_fp32},
            {"mma", {&fp16, &fp16, 16}, 80, any_later, 32, fp16_to_fp16},
            {"mma", {&bf16, &fp32, 16}, 80, any_later, 32, bf16_to_fp32},
            {"mma", {&tf32, &fp32, 8}, 80, any_later, 32, tf32_to_fp32},
            {"mma", {&fp64, &fp64, 4}, 80, any_later, 32, fp64_of_4},
            {"mma.k16", {&fp64, &fp64, 16}, 90, any_later, 32, fp64_of_16},
            {"mma", {&e4m3, &fp32, 32}, 89, any_later, 32, e4m3_to_fp32},
            {"mma", {&e4m3, &fp16, 32}, 89, any_later, 32, e4m3_to_fp16},
            {"mma", {&e5m2, &fp32, 32}, 89, any_later, 32, e5m2_to_fp32},
            {"mma", {&e5m2, &fp16, 32}, 89, any_later, 32, e5m2_to_fp16}};
}

}  // namespace daisyflow::numerics::cuda
