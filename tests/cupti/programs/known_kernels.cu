#include <cuda_fp16.h>

#include "known_kernels.h"

namespace known {

template <typename Number>
__global__ void axpy_kernel(Number a, const Number* x, Number* y, std::size_t size) {
    const std::size_t i = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
    if (i < size) y[i] += a * x[i];
}

template <typename Number>
__global__ void chain(Number* out, Number factor, int steps) {
    Number value = factor;
    for (int i = 0; i < steps; ++i) value = value * factor + factor;
    out[blockIdx.x * blockDim.x + threadIdx.x] = value;
}

void axpy(const float* x, float* y, std::size_t size) {
    axpy_kernel<<<(size + 255) / 256, 256>>>(2.0F, x, y, size);
}

void axpy(const double* x, double* y, std::size_t size) {
    axpy_kernel<<<(size + 255) / 256, 256>>>(2.0, x, y, size);
}

void chain_sp(void* out, int steps, cudaStream_t stream, Way way) {
    auto* numbers = static_cast<float*>(out);
    float factor = 0.5F;
    if (way == Way::chevrons) {
        chain<<<blocks, threads, 0, stream>>>(numbers, factor, steps);
    } else if (way == Way::extended) {
        const cudaLaunchConfig_t shape{blocks, threads, 0, stream, nullptr, 0};
        cudaLaunchKernelEx(&shape, chain<float>, numbers, factor, steps);
    } else {
        void* arguments[] = {&numbers, &factor, &steps};
        cudaLaunchCooperativeKernel(chain<float>, blocks, threads, arguments, 0, stream);
    }
}

void chain_dp(void* out, int steps, cudaStream_t stream) {
    chain<<<blocks, threads, 0, stream>>>(static_cast<double*>(out), 0.5, steps);
}

void chain_half2(void* out, int steps, cudaStream_t stream) {
    chain<<<blocks, threads, 0, stream>>>(static_cast<__half2*>(out), __floats2half2_rn(0.5, 0.25),
                                          steps);
}

void chain_half(void* out, int steps, cudaStream_t stream) {
    chain<<<blocks, threads, 0, stream>>>(static_cast<__half*>(out), __float2half(0.5F), steps);
}

}  // namespace known
