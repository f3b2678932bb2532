// Probes this node's matrix units, in a separate program so that a driver cannot crash the caller.
//
//     daisyflow-numerics numerics name=value...    prints a KernelReport for the worker
//     daisyflow-numerics text|json [DEVICE]        prints what `daisyflow numerics` prints
#include <fmt/core.h>

#include <iostream>

#include "base/error.h"
#include "base/text.h"
#include "base/time.h"
#include "kernels/numerics/matrix_unit_devices.h"
#include "kernels/numerics/node_analysis.h"
#include "programs/kernel_runner/kernel_program.h"
#include "report/numerics/matrix_unit_report.h"

namespace daisyflow {
namespace {

Strings warnings_of(const numerics::NodeAnalysis& node) {
    Strings warnings = mismatch_warnings(node);
    warnings.insert(warnings.end(), node.warnings.begin(), node.warnings.end());
    return warnings;
}

KernelReport run_kernel(const KernelRequest& request) {
    KernelReport report;
    const std::string device = request.text("device");
    if (device == "cuda:all") {
        for (int index = 0; index < numerics::count_cuda_devices(); ++index)
            report.devices.push_back(fmt::format("cuda:{}", index));
        return report;
    }
    const double start = steady_time();
    const std::uint64_t products = request.count("iterations");
    const auto node =
        numerics::analyse_node(device, products > 0 ? products : numerics::default_products);
    if (node.devices.empty()) throw Unsupported(join(node.absent, ", and "));

    report.seconds = {steady_time() - start};
    report.features = case_features(node);
    report.warnings = warnings_of(node);
    if (device.starts_with("cuda")) report.circumstances = {{"device", node.devices.front().id}};
    if (!node.absent.empty())
        report.circumstances.emplace_back("not_probed", join(node.absent, ", and "));
    return report;
}

int print_analysis(bool as_json, const std::string& device) {
    const auto node = numerics::analyse_node(device, numerics::default_products);
    if (node.devices.empty() && !device.empty())
        throw InputError(fmt::format("--device {}: {}", device, join(node.absent, ", and ")));
    std::cout << (as_json ? json_findings(node) : text_findings(node));
    for (const std::string& warning : warnings_of(node))
        std::cerr << "warning: " << warning << '\n';
    return mismatch_warnings(node).empty() ? exit_ok : exit_failed;
}

}  // namespace
}  // namespace daisyflow

int main(int argc, char** argv) {
    const std::string mode = argc > 1 ? argv[1] : "";
    if (mode != "text" && mode != "json")
        return daisyflow::kernel_main(argc, argv, daisyflow::run_kernel);
    return daisyflow::report_errors(
        [&] { return daisyflow::print_analysis(mode == "json", argc > 2 ? argv[2] : ""); });
}
