// daisyflow-inventory inventory name=value...: reports this node's hardware as the features of a
// KernelReport. Even sysfs can hang on a faulty device, so the worker does not read it itself.
//
// daisyflow-inventory gpus found=N: only its processor and accelerators, for
// worker/faults/lost_gpu_detection.h. The report is empty, and no driver is asked, if the bus has
// no more GPUs than N.
#include <algorithm>
#include <utility>

#include "base/time.h"
#include "hardware/devices/pci_usb_scan.h"
#include "hardware/system_inventory.h"
#include "programs/inventory/accelerator_inventory.h"
#include "programs/kernel_runner/kernel_program.h"

namespace daisyflow {
namespace {

KernelReport take_inventory(const KernelRequest& request) {
    // Three drivers and the load on the links may hang, and the report must still be in time.
    constexpr double longest_timeout = 60;
    const double start = steady_time();
    const double timeout = std::clamp((request.deadline - start) / 5, 0.1, longest_timeout);
    const bool is_whole = request.kernel != "gpus";
    if (!request.text("found").empty() &&
        std::cmp_less_equal(std::ranges::count(find_bus_devices(), "gpu", &BusDevice::kind),
                            request.count("found")))
        return {};
    KernelReport report{.features = system_features()};
    for (const Pairs& more :
         {accelerator_features(request.text("device") == "cpu" ? 0 : timeout, is_whole),
          is_whole ? infiniband_features() : Pairs()})
        report.features.insert(report.features.end(), more.begin(), more.end());
    report.seconds = {steady_time() - start};
    return report;
}

}  // namespace
}  // namespace daisyflow

int main(int argc, char** argv) {
    return daisyflow::kernel_main(argc, argv, daisyflow::take_inventory);
}
