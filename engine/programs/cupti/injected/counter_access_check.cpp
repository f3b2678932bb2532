// The library's other entry, by which daisyflow-cupti tries the counters without a program.
#include <cstdio>

#include "programs/cupti/injected/cupti_errors.h"
#include "programs/cupti/injected/range_profiler_session.h"

namespace daisyflow::injected {
namespace {

void try_counters() {
    check(cuInit(0), "start");
    CUdevice device = 0;
    check(cuDeviceGet(&device, 0), "find a GPU");
    CUcontext context = nullptr;
    check(cuDevicePrimaryCtxRetain(&context, device), "use the GPU");
    check(cuCtxSetCurrent(context), "use the GPU");
    const CounterSet counters(context, {WantedCounter{"sm__cycles_active.sum"}});
    RangeProfilerSession session(context, counters);
    session.start(1);
}

}  // namespace
}  // namespace daisyflow::injected

// Prints the cause and the remedy unless they work.
extern "C" void daisyflow_probe_counters() {
    try {
        daisyflow::injected::try_counters();
    } catch (const std::exception& error) {
        std::puts(error.what());
    }
}
