// Stands in for daisyflow-cuda or daisyflow-opencl in a build without that toolkit, and says so.
#include "programs/kernel_runner/gpu_program.h"

namespace {

std::vector<daisyflow::gpu::Description> no_devices() {
    throw daisyflow::Unsupported("this daisyflow was built without " DAISYFLOW_TOOLKIT
                                 "; install it, and build again in an empty folder");
}

}  // namespace

int main(int argc, char** argv) {
    return daisyflow::gpu_main(argc, argv, {no_devices});
}
