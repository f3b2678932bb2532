// The OpenCL kernels: on whatever device there is, such as PoCL's, and on a GPU.
#include "kernels/gpu/opencl/opencl_device.h"

#include "tests/gpu/kernel_checks.h"
#include "tests/support/scratch.h"

namespace daisyflow::test {
namespace {

std::unique_ptr<gpu::Device> open_opencl(bool needs_gpu = false) {
    return open_or_skip(gpu::opencl::list_devices, gpu::opencl::open_device, needs_gpu);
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
    const auto device = open_opencl(true);
    if (!device) return;
    check_arithmetic(*device);
    check_stream(*device);
    check_transfer(*device);
}

}  // namespace daisyflow::test
