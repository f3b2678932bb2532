// `daisyflow devices` lists this node's processors and accelerators, and can measure them.
#include <fmt/core.h>

#include "base/error.h"
#include "base/exception_message.h"
#include "base/installation_paths.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/console_output.h"
#include "cli/views/device_list.h"
#include "kernels/cpu/topology.h"
#include "metrics/kernel_report.h"
#include "model/kernel_catalogue.h"
#include "process/run_process.h"
#include "site/processor_specifications.h"
#include "stats/sample_statistics.h"
#include "workflow/file_loading.h"

namespace daisyflow::cli {
namespace {

constexpr double kernel_timeout = 120;

struct RateKernel {
    const char* rate;
    const char* amount;
    const char* kernel;
    const char* option;
};

const std::vector<RateKernel> rate_kernels{
    {"flops_sp", "flop_sp", "peak_flops", "precision=sp"},
    {"flops_dp", "flop_dp", "peak_flops", "precision=dp"},
    {"memory_bandwidth", "memory_volume", "stream", "op=triad"}};

KernelReport run_kernel(const RateKernel& rate_kernel, const std::string& device, int cores) {
    try {
        const CapturedProcess ran = capture(
            {{helper_program(api_of(device)), rate_kernel.kernel, rate_kernel.option,
              "device=" + device, fmt::format("threads={}", cores), "isa=auto", "measurements=5"}},
            kernel_timeout);
        if (ran.outcome.succeeded()) return decode_kernel_report(ran.output);
        return {.failed =
                    std::string(trim(fmt::format("{} {} {}", rate_kernel.kernel,
                                                 ran.outcome.describe(), last_lines(ran.errors))))};
    } catch (const std::runtime_error& error) {
        return {.failed = message_of(error)};
    }
}

// Runs peak_flops and stream on one device at a time, each under a time limit.
void measure_devices(DeviceList& device_list) {
    device_list.is_measured = true;
    device_list.measured_cores = static_cast<int>(cpu::Topology().cores());
    for (NodeDevice& device : device_list.devices) {
        if (device.on_bus) continue;
        print_message("Measuring " + device.description.id);
        for (const RateKernel& rate_kernel : rate_kernels) {
            const KernelReport report =
                run_kernel(rate_kernel, device.description.id, device_list.measured_cores);
            if (const double* amount = lookup(report.work, rate_kernel.amount)) {
                device.measured.emplace_back(rate_kernel.rate, *amount / median(report.seconds));
                continue;
            }
            const std::string* reason = lookup(report.reasons, rate_kernel.amount);
            device.not_measured.emplace_back(
                rate_kernel.rate, reason != nullptr ? *reason : report.skipped + report.failed);
            device_list.has_fault = device_list.has_fault || !report.failed.empty();
        }
    }
}

}  // namespace

int devices(const DevicesOptions& options) {
    const LoadedSite loaded = load_site(".");
    print_message(loaded.errors);
    if (!loaded.errors.empty()) return exit_bad_input;
    DeviceList device_list = find_node_devices(with_shipped(loaded.site.specifications));
    if (options.measure) measure_devices(device_list);
    print(options.json ? json_devices(device_list) : text_devices(device_list));
    return device_list.has_fault ? exit_failed : exit_ok;
}

}  // namespace daisyflow::cli
