#include "programs/cupti/injected/cupti_errors.h"

#include <string>

namespace daisyflow::injected {
namespace {

const char* refusal_for(CUptiResult status) {
    switch (status) {
        case CUPTI_ERROR_INSUFFICIENT_PRIVILEGES:
            return "no permission for the GPU's counters; an administrator can load the driver "
                   "with 'options nvidia NVreg_RestrictProfilingToAdminUsers=0' in "
                   "/etc/modprobe.d (a Jetson needs root)";
        case CUPTI_ERROR_VIRTUALIZED_DEVICE_INSUFFICIENT_PRIVILEGES:
        case CUPTI_ERROR_VIRTUALIZED_DEVICE_NOT_SUPPORTED:
            return "no permission for the counters of this virtual GPU; an administrator can "
                   "enable profiling for it in the hypervisor";
        case CUPTI_ERROR_HARDWARE_BUSY:
            return "another program holds the GPU's counters; stop that profiler, or pause DCGM "
                   "with 'dcgmi profile --pause'";
        case CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED:
            return "the program uses CUPTI itself, which serves one profiler only; turn the "
                   "program's own profiler off";
        default:
            return nullptr;
    }
}

}  // namespace

void check(CUptiResult status, const char* action) {
    if (status == CUPTI_SUCCESS) return;
    if (const char* refusal = refusal_for(status)) throw PermanentError(refusal);
    const char* name = "an unknown error";
    cuptiGetResultString(status, &name);
    throw std::runtime_error(std::string("CUPTI cannot ") + action + " (" + name + ")");
}

void check(CUresult status, const char* action) {
    if (status == CUDA_SUCCESS) return;
    if (status == CUDA_ERROR_NO_DEVICE)
        throw PermanentError("CUDA shows no GPU; ask Slurm for one, as with 'slurm: {gpus: 1}'");
    const char* name = nullptr;
    cuGetErrorName(status, &name);
    throw std::runtime_error(std::string("CUDA cannot ") + action + " (" +
                             (name == nullptr ? "an unknown error" : name) + ")");
}

}  // namespace daisyflow::injected
