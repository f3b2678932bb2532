#include "kernels/gpu/opencl/icd_loader.h"

#include <fmt/core.h>

#include <stdexcept>

namespace daisyflow::gpu::opencl {
namespace {

const char* meaning_of(cl_int status) {
    switch (status) {
        case CL_DEVICE_NOT_AVAILABLE:
            return " (the device is not available)";
        case CL_COMPILER_NOT_AVAILABLE:
            return " (the driver has no compiler)";
        case CL_INVALID_BUFFER_SIZE:
        case CL_MEM_OBJECT_ALLOCATION_FAILURE:
            return " (the device is out of memory; ask for less)";
        case CL_OUT_OF_HOST_MEMORY:
            return " (the host is out of memory)";
        case CL_OUT_OF_RESOURCES:
            return " (the device is out of resources, or has crashed)";
        default:
            return "; CL/cl.h has its name";
    }
}

}  // namespace

const SharedLibrary& loader() {
    static const SharedLibrary library(
        {"libOpenCL.so.1"}, "install an OpenCL ICD loader (ocl-icd-libopencl1) on this node");
    return library;
}

void check(cl_int status, std::string_view action) {
    if (status == CL_SUCCESS) return;
    throw std::runtime_error(
        fmt::format("OpenCL could not {}: error {}{}", action, status, meaning_of(status)));
}

}  // namespace daisyflow::gpu::opencl
