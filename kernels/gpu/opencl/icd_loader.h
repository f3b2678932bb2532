// Calls into the ICD loader, and their errors as exceptions.
#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <string_view>

#include "kernels/shared_library_loader.h"

// DAISYFLOW_CL(clFinish)(queue). Looking the name up costs far less than any such call.
#define DAISYFLOW_CL(function) DAISYFLOW_FIND(::daisyflow::gpu::opencl::loader(), function)

namespace daisyflow::gpu::opencl {

// Throws Unsupported if the node has none.
[[nodiscard]] const SharedLibrary& loader();

// `action` completes "OpenCL could not ...".
void check(cl_int status, std::string_view action);

}  // namespace daisyflow::gpu::opencl
