// The device code around a matrix product: its operands, its reference, and the comparison.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "kernels/gpu/cuda/kernel_launchers.h"
#include "kernels/gpu/cuda/mismatch_reporting.cuh"
#include "kernels/gpu/test_data_pattern.h"

namespace daisyflow::gpu::cuda {
namespace {

constexpr unsigned block_size = 256;
constexpr unsigned most_blocks = 1U << 16U;

// A block of the reference is `side` by `side` threads, each with `patch` by `patch` elements.
constexpr unsigned side = 16;
constexpr unsigned patch = 4;
constexpr unsigned tile = side * patch;

// Of matrix 0 (a) or 1 (b); both are stored with k running fastest.
__device__ int entry(const GemmProblem& problem, unsigned matrix, std::size_t element) {
    const std::uint64_t bits = scrambled(2 * element + matrix);
    const int size = 1 + static_cast<int>(__umulhi(static_cast<unsigned>(bits), problem.range));
    return bits >> 63U == 0 ? size : -size;
}

template <typename Value>
__global__ void gemm_fill(GemmProblem problem, Value* a, Value* b) {
    for (std::size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < problem.n * problem.n;
         i += gridDim.x * blockDim.x) {
        a[i] = static_cast<float>(entry(problem, 0, i));
        b[i] = static_cast<float>(entry(problem, 1, i));
    }
}

template <typename Value>
__global__ void gemm_reference(GemmProblem problem, Value* reference) {
    __shared__ int a[side][tile + 1];
    __shared__ int b[side][tile + 1];
    const std::size_t n = problem.n;
    const std::size_t row = std::size_t{blockIdx.x} * tile;
    const std::size_t column = std::size_t{blockIdx.y} * tile;
    long long sums[patch][patch] = {};
    for (std::size_t first = 0; first < n; first += side) {
        const std::size_t k = first + threadIdx.x;
        for (unsigned i = threadIdx.y; i < tile; i += side) {
            a[threadIdx.x][i] = k < n ? entry(problem, 0, (row + i) * n + k) : 0;
            b[threadIdx.x][i] = k < n ? entry(problem, 1, (column + i) * n + k) : 0;
        }
        __syncthreads();
        for (unsigned step = 0; step < side; ++step) {
            for (unsigned i = 0; i < patch; ++i) {
                for (unsigned j = 0; j < patch; ++j) {
                    sums[i][j] += static_cast<long long>(a[step][threadIdx.x + i * side]) *
                                  b[step][threadIdx.y + j * side];
                }
            }
        }
        __syncthreads();
    }
    for (unsigned i = 0; i < patch; ++i) {
        for (unsigned j = 0; j < patch; ++j) {
            const std::size_t x = row + threadIdx.x + i * side;
            const std::size_t y = column + threadIdx.y + j * side;
            if (x < n && y < n) reference[y * n + x] = static_cast<Value>(sums[i][j]);
        }
    }
}

template <typename Value>
__global__ void gemm_check(std::size_t count, Value* __restrict__ product,
                           const Value* __restrict__ reference, Mismatches* mismatches) {
    for (std::size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count;
         i += gridDim.x * blockDim.x) {
        if (product[i] != reference[i]) report_mismatch(mismatches, i);
        product[i] = NAN;
    }
}

unsigned blocks_for(const GemmProblem& problem) {
    const std::size_t blocks = (problem.n * problem.n + block_size - 1) / block_size;
    return blocks < most_blocks ? blocks : most_blocks;
}

template <typename Value>
void fill(const GemmProblem& problem, void* a, void* b) {
    gemm_fill<<<blocks_for(problem), block_size>>>(problem, static_cast<Value*>(a),
                                                   static_cast<Value*>(b));
}

template <typename Value>
void compare(const GemmProblem& problem, void* product, const void* reference, void* mismatches) {
    gemm_check<<<blocks_for(problem), block_size>>>(
        problem.n * problem.n, static_cast<Value*>(product), static_cast<const Value*>(reference),
        static_cast<Mismatches*>(mismatches));
}

}  // namespace

void launch_gemm_fill(const GemmProblem& problem, void* a, void* b) {
    switch (problem.format) {
        case GemmFormat::fp64:
            return fill<double>(problem, a, b);
        case GemmFormat::tf32:
            return fill<float>(problem, a, b);
        case GemmFormat::fp16:
            return fill<__half>(problem, a, b);
        case GemmFormat::bf16:
            return fill<__nv_bfloat16>(problem, a, b);
    }
}

void launch_gemm_reference(const GemmProblem& problem, void* reference) {
    const unsigned tiles = (problem.n + tile - 1) / tile;
    const dim3 grid(tiles, tiles);
    const dim3 block(side, side);
    if (problem.format == GemmFormat::fp64) {
        gemm_reference<<<grid, block>>>(problem, static_cast<double*>(reference));
    } else {
        gemm_reference<<<grid, block>>>(problem, static_cast<float*>(reference));
    }
}

void launch_gemm_check(const GemmProblem& problem, void* product, const void* reference,
                       void* mismatches) {
    (problem.format == GemmFormat::fp64 ? compare<double> : compare<float>)(problem, product,
                                                                            reference, mismatches);
}

}  // namespace daisyflow::gpu::cuda
