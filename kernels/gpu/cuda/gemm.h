// gemm: matrix products through cuBLAS, with every element of every product checked exactly.
#pragma once

#include <functional>
#include <memory>

#include "kernels/gpu/cuda/kernel_launchers.h"
#include "kernels/gpu/kernel_factories.h"

namespace daisyflow::gpu::cuda {

// Queues product = transposed(a) * b, all by columns, on the default stream.
using Multiply =
    std::function<void(const GemmProblem& problem, const void* a, const void* b, void* product)>;

// Loads the library for the current device. Throws Unsupported if the node lacks it.
[[nodiscard]] Multiply load_cublas();

// The configuration's size is n, and its nominal rate counts multiply-adds.
[[nodiscard]] std::unique_ptr<Kernel> make_gemm(const KernelConfig& config, GemmFormat format,
                                                Multiply multiply);

}  // namespace daisyflow::gpu::cuda
