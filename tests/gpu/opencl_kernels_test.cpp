// The OpenCL kernels: on whatever device there is, such as PoCL's, and on a GPU.
#include "kernels/gpu/opencl/opencl_device.h"

#include "tests/gpu/kernel_checks.h"
#include "tests/support/scratch.h"

namespace daisyflow::test {
namespace {

// Null, with the test skipped, where there is no driver.
std::unique_ptr<gpu::Device> open_opencl() {
    const bool has_driver =
        has_opencl_driver("pocl") || (has_opencl_driver("nvidia") && has_nvidia_gpu());
    return skip_unless(has_driver, "pocl") ? nullptr : gpu::opencl::open_device(0);
}

}  // namespace

TEST_CASE("OpenCL's arithmetic is right and its self-check catches faults") {
    if (const auto device = open_opencl()) check_arithmetic(*device);
}

TEST_CASE("OpenCL's stream is right and its self-check catches faults") {
    if (const auto device = open_opencl()) check_stream(*device);
}

TEST_CASE("OpenCL's transfer is right and its self-check catches faults") {
    if (const auto device = open_opencl()) check_transfer(*device);
}

TEST_CASE("gpu: OpenCL's kernels are right and their self-checks catch faults") {
    if (skip_unless(has_nvidia_gpu() && has_opencl_driver("nvidia"), "gpu")) return;
    REQUIRE(gpu::opencl::list_devices().front().kind == "gpu");
    const auto device = gpu::opencl::open_device(0);
    check_arithmetic(*device);
    check_stream(*device);
    check_transfer(*device);
}

}  // namespace daisyflow::test
