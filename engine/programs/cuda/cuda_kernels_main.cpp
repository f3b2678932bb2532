// daisyflow-cuda: runs one kernel on an NVIDIA GPU, or lists them.
#include "base/error.h"
#include "kernels/gpu/cuda/cuda_device.h"
#include "kernels/gpu/cuda/gemm.h"
#include "programs/kernel_runner/gpu_program.h"

namespace daisyflow {
namespace {

std::unique_ptr<Kernel> make_gemm(const gpu::KernelConfig& config, const std::string& precision) {
    using gpu::cuda::GemmFormat;
    const Named<GemmFormat> formats{{"fp64", GemmFormat::fp64},
                                    {"tf32", GemmFormat::tf32},
                                    {"fp16", GemmFormat::fp16},
                                    {"bf16", GemmFormat::bf16}};
    const GemmFormat* format = lookup(formats, precision);
    if (format == nullptr)
        throw InputError("gemm needs 'precision' to be fp64, tf32, fp16 or bf16");
    return gpu::cuda::make_gemm(config, *format, gpu::cuda::load_cublas());
}

}  // namespace
}  // namespace daisyflow

int main(int argc, char** argv) {
    namespace cuda = daisyflow::gpu::cuda;
    return daisyflow::gpu_main(
        argc, argv, {cuda::list_devices, cuda::open_device, nullptr, daisyflow::make_gemm});
}
