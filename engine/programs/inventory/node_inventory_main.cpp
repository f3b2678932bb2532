// daisyflow-inventory inventory name=value...: what this node holds, as the features of the report
// of metrics/kernel_report.h. Even sysfs can hang on a sick device, so the worker reads none of it.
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

KernelReport take_stock(const KernelRequest& request) {
    // Three drivers and the load on the links may hang, and the report must still be in time.
    constexpr double most_patience = 60;
    const double start = steady_time();
    const double timeout = std::clamp((request.deadline - start) / 5, 0.1, most_patience);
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
    return daisyflow::kernel_main(argc, argv, daisyflow::take_stock);
}
