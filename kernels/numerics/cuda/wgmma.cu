// Hopper's wgmma, with A in registers and B in shared memory. Built for sm_90a alone.
#include "kernels/numerics/cuda/mma_register_fragments.cuh"
#include "kernels/numerics/cuda/tensor_cores.h"

namespace daisyflow::numerics::cuda {
namespace {

// Lays out B as two tiles of 8 columns by 16 bytes, unswizzled, and gives its descriptor.
__device__ std::uint64_t share_b(const void* all_b) {
    __shared__ alignas(256) std::uint32_t tiles[64];
    const auto* words = static_cast<const std::uint32_t*>(all_b) + 8 * blockIdx.x;
    if (threadIdx.x < 64) tiles[threadIdx.x] = words[threadIdx.x / 32 * 4 + threadIdx.x % 4];
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
    __syncthreads();
    // The address and the two strides between tiles, each in units of 16 bytes.
    constexpr std::uint64_t stride = 128 / 16;
    return (__cvta_generic_to_shared(tiles) & 0x3ffff) / 16 | stride << 16 | stride << 32;
}

// The operands after B: add C, negate neither A nor B and, for 16-bit inputs, do not transpose B.
#define WGMMA_KERNEL(name, shape, input, output, transpose)                          \
    __global__ void name(const void* all_a, const void* all_b, void* all_c) {        \
        const Factors a(all_a);                                                      \
        Accumulators<ELEMENT_##output> d(all_c);                                     \
        const std::uint64_t b = share_b(all_b);                                      \
        asm volatile(                                                                \
            "wgmma.fence.sync.aligned;\n"                                            \
            "wgmma.mma_async.sync.aligned." #shape "." #output "." #input "." #input \
            " " REGISTERS_##output ", {%4, %4, %5, %5}, %6, 1, 1, 1" transpose       \
                                   ";\n"                                             \
                                   "wgmma.commit_group.sync.aligned;\n"              \
                                   "wgmma.wait_group.sync.aligned 0;"                \
            : ACCUMULATOR_OPERANDS(d)                                                \
            : "r"(a.low), "r"(a.high), "l"(b)                                        \
            : "memory");                                                             \
        d.store(all_c);                                                              \
    }

WGMMA_KERNEL(fp16_to_fp32, m64n8k16, f16, f32, ", 0")
WGMMA_KERNEL(fp16_to_fp16, m64n8k16, f16, f16, ", 0")
WGMMA_KERNEL(bf16_to_fp32, m64n8k16, bf16, f32, ", 0")
WGMMA_KERNEL(tf32_to_fp32, m64n8k8, tf32, f32, "")
WGMMA_KERNEL(e4m3_to_fp32, m64n8k32, e4m3, f32, "")
WGMMA_KERNEL(e4m3_to_fp16, m64n8k32, e4m3, f16, "")
WGMMA_KERNEL(e5m2_to_fp32, m64n8k32, e5m2, f32, "")
WGMMA_KERNEL(e5m2_to_fp16, m64n8k32, e5m2, f16, "")

}  // namespace

std::vector<TensorInstruction> wgmma_instructions() {
    return {{"wgmma", {&fp16, &fp32, 16}, 90, 90, 128, fp16_to_fp32},
            {"wgmma", {&fp16, &fp16, 16}, 90, 90, 128, fp16_to_fp16},
            {"wgmma", {&bf16, &fp32, 16}, 90, 90, 128, bf16_to_fp32},
            {"wgmma", {&tf32, &fp32, 8}, 90, 90, 128, tf32_to_fp32},
            {"wgmma", {&e4m3, &fp32, 32}, 90, 90, 128, e4m3_to_fp32},
            {"wgmma", {&e4m3, &fp16, 32}, 90, 90, 128, e4m3_to_fp16},
            {"wgmma", {&e5m2, &fp32, 32}, 90, 90, 128, e5m2_to_fp32},
            {"wgmma", {&e5m2, &fp16, 32}, 90, 90, 128, e5m2_to_fp16}};
}

}  // namespace daisyflow::numerics::cuda
