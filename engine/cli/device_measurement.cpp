#include "cli/device_measurement.h"

#include <fmt/core.h>

#include "base/exception_message.h"
#include "base/installation_paths.h"
#include "base/text.h"
#include "kernels/cpu/topology.h"
#include "metrics/kernel_report.h"
#include "model/kernel_catalogue.h"
#include "process/run_process.h"
#include "stats/sample_statistics.h"

namespace daisyflow {
namespace {

constexpr double patience = 120;

struct Trial {
    const char* rate;
    const char* amount;
    const char* kernel;
    const char* option;
};

const std::vector<Trial> trials{{"flops_sp", "flop_sp", "peak_flops", "precision=sp"},
                                {"flops_dp", "flop_dp", "peak_flops", "precision=dp"},
                                {"memory_bandwidth", "memory_volume", "stream", "op=triad"}};

KernelReport run_trial(const Trial& trial, const std::string& device, int cores) {
    try {
        const CapturedProcess ran = capture(
            {{helper_program(api_of(device)), trial.kernel, trial.option, "device=" + device,
              fmt::format("threads={}", cores), "isa=auto", "measurements=5"}},
            patience);
        if (ran.outcome.succeeded()) return decode_kernel_report(ran.output);
        return {.failed = std::string(trim(fmt::format(
                    "{} {} {}", trial.kernel, ran.outcome.describe(), last_lines(ran.errors))))};
    } catch (const std::runtime_error& error) {
        return {.failed = message_of(error)};
    }
}

}  // namespace

void measure_devices(DeviceList& device_list,
                     const std::function<void(const NodeDevice&)>& announce) {
    device_list.is_measured = true;
    device_list.measured_cores = static_cast<int>(cpu::Topology().cores());
    for (NodeDevice& device : device_list.devices) {
        if (device.on_bus) continue;
        announce(device);
        for (const Trial& trial : trials) {
            const KernelReport report =
                run_trial(trial, device.description.id, device_list.measured_cores);
            if (const double* amount = lookup(report.work, trial.amount)) {
                device.measured.emplace_back(trial.rate, *amount / median(report.seconds));
                continue;
            }
            const std::string* reason = lookup(report.reasons, trial.amount);
            device.not_measured.emplace_back(
                trial.rate, reason != nullptr ? *reason : report.skipped + report.failed);
            device_list.has_fault = device_list.has_fault || !report.failed.empty();
        }
    }
}

}  // namespace daisyflow
