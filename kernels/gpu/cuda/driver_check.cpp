#include "kernels/gpu/cuda/driver_check.h"

#include <fmt/core.h>

#include <cstdlib>
#include <fstream>

#include "kernels/gpu/cuda/cuda_errors.h"
#include "kernels/kernel_interface.h"

namespace daisyflow::gpu::cuda {
namespace {

std::string version_text(int version) {
    return fmt::format("{}.{}", version / 1000, version % 1000 / 10);
}

// 0 without a driver.
int driver_version() {
    int version = 0;
    return cudaDriverGetVersion(&version) == cudaSuccess ? version : 0;
}

}  // namespace

std::string describe_driver() {
    std::string release;
    std::ifstream("/sys/module/nvidia/version") >> release;
    const std::string cuda = "CUDA " + version_text(driver_version());
    return release.empty() ? cuda : fmt::format("{} ({})", release, cuda);
}

int count_devices() {
    int count = 0;
    const cudaError_t status = cudaGetDeviceCount(&count);
    if (status == cudaErrorStubLibrary ||
        (status == cudaErrorInsufficientDriver && driver_version() == 0))
        throw Unsupported("there is no NVIDIA driver (libcuda.so.1) on this node");
    if (status == cudaErrorInsufficientDriver) {
        throw Unsupported(fmt::format(
            "the NVIDIA driver is for CUDA {}, and this build needs {}; upgrade the driver, or "
            "build with an older toolkit",
            version_text(driver_version()), CUDART_VERSION / 1000));
    }
    if (status != cudaErrorNoDevice) check(status, "start");
    if (status == cudaSuccess && count > 0) return count;
    const char* const visible = std::getenv("CUDA_VISIBLE_DEVICES");
    throw Unsupported(fmt::format(
        "CUDA sees no GPU{}; under Slurm, ask for one with 'slurm: {{gpus: 1}}'",
        visible != nullptr ? fmt::format(" (CUDA_VISIBLE_DEVICES is '{}')", visible) : ""));
}

}  // namespace daisyflow::gpu::cuda
