// Kernels whose work is known exactly, and the ways to launch them.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>

namespace known {

// Of each launch below but axpy.
inline constexpr int blocks = 8;
inline constexpr int threads = 128;

// y += 2 x: one FMA, two loads and a store for each element.
void axpy(const float* x, float* y, std::size_t size);
void axpy(const double* x, double* y, std::size_t size);

// Each thread does `steps` FMAs. `out` holds 8 bytes for each.
enum class Way { chevrons, extended, cooperative };
void chain_sp(void* out, int steps, cudaStream_t stream, Way way = Way::chevrons);
void chain_dp(void* out, int steps, cudaStream_t stream);
void chain_half2(void* out, int steps, cudaStream_t stream);  // each FMA on two numbers
void chain_half(void* out, int steps, cudaStream_t stream);

}  // namespace known
