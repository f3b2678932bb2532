// daisyflow-opencl: runs one kernel on an OpenCL device, or lists them.
#include "kernels/gpu/opencl/opencl_device.h"
#include "programs/kernel_runner/gpu_program.h"
#include "site/processor_specifications.h"

int main(int argc, char** argv) {
    namespace opencl = daisyflow::gpu::opencl;
    return daisyflow::gpu_main(
        argc, argv, {opencl::list_devices, opencl::open_device, daisyflow::shipped_specifications});
}
