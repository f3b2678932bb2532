// The CUDA runtime's errors as exceptions.
#pragma once

#include <cuda_runtime_api.h>

#include <string_view>

namespace daisyflow::gpu::cuda {

// `action` completes "CUDA could not ...".
void check(cudaError_t status, std::string_view action);

}  // namespace daisyflow::gpu::cuda
