// The host code that describes a GPU and launches the kernels of tensor_cores.h.
#include <cuda_runtime.h>

#include <memory>

#include "kernels/gpu/cuda/cuda_errors.h"
#include "kernels/numerics/cuda/tensor_cores.h"

namespace daisyflow::numerics::cuda {
namespace {

using daisyflow::gpu::cuda::check;

auto upload(const Bytes& bytes) {
    void* address = nullptr;
    check(cudaMalloc(&address, bytes.size()), "allocate memory");
    std::unique_ptr<void, cudaError_t (*)(void*)> memory(address, cudaFree);
    check(cudaMemcpy(address, bytes.data(), bytes.size(), cudaMemcpyHostToDevice), "copy to a GPU");
    return memory;
}

}  // namespace

Gpu describe_gpu(int index) {
    cudaDeviceProp properties{};
    check(cudaGetDeviceProperties(&properties, index), "describe a GPU");
    return {index, properties.name, 10 * properties.major + properties.minor};
}

bool is_built(const Gpu& gpu, const TensorInstruction& instruction) {
    if (instruction.entry == nullptr) return false;
    check(cudaSetDevice(gpu.index), "open cuda:" + std::to_string(gpu.index));
    cudaFuncAttributes attributes{};
    const cudaError_t error =
        cudaFuncGetAttributes(&attributes, reinterpret_cast<const void*>(instruction.entry));
    if (error == cudaErrorNoKernelImageForDevice || error == cudaErrorInvalidDeviceFunction)
        return false;
    check(error, "load a kernel");
    // Code for an older GPU runs too, but its kernel is empty.
    return attributes.ptxVersion >= instruction.since;
}

void launch(const Gpu& gpu, const TensorInstruction& instruction, const Bytes& a, const Bytes& b,
            Bytes& c) {
    if (c.empty()) return;
    check(cudaSetDevice(gpu.index), "open cuda:" + std::to_string(gpu.index));
    const auto on_a = upload(a);
    const auto on_b = upload(b);
    const auto on_c = upload(c);
    void* addresses[] = {on_a.get(), on_b.get(), on_c.get()};
    void* arguments[] = {&addresses[0], &addresses[1], &addresses[2]};
    const auto count = static_cast<unsigned>(c.size() / instruction.shape.output->bytes());
    const std::string action = std::string("run ") + instruction.name;
    check(cudaLaunchKernel(reinterpret_cast<const void*>(instruction.entry), dim3(count),
                           dim3(instruction.threads), arguments),
          action);
    check(cudaMemcpy(c.data(), on_c.get(), c.size(), cudaMemcpyDeviceToHost), action);
}

}  // namespace daisyflow::numerics::cuda
