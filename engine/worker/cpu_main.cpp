// daisyflow-cpu KERNEL name=value...: runs one CPU kernel for the worker, and prints the report of
// metrics/analytic.h.
#include <fmt/core.h>

#include <cmath>
#include <iostream>

#include "analysis/statistics.h"
#include "base/error.h"
#include "base/process_table.h"
#include "base/time.h"
#include "base/units.h"
#include "kernels/cpu/instruction_sets.h"
#include "kernels/cpu/kernels.h"
#include "metrics/analytic.h"

namespace daisyflow {
namespace {

struct Request {
    std::string kernel;
    Pairs options;

    [[nodiscard]] std::string text(const char* name) const {
        const std::string* value = lookup(options, name);
        return value == nullptr ? "" : *value;
    }
    [[nodiscard]] std::uint64_t count(const char* name) const {
        return static_cast<std::uint64_t>(parse_number(text(name)).value_or(0));
    }
};

Request read_request(const Strings& arguments) {
    if (arguments.empty()) throw InputError("daisyflow-cpu is started by daisyflow, not by hand");
    Request request{arguments[0]};
    for (std::size_t i = 1; i < arguments.size(); ++i) {
        const auto equals = arguments[i].find('=');
        request.options.emplace_back(arguments[i].substr(0, equals),
                                     arguments[i].substr(equals + 1));
    }
    return request;
}

std::unique_ptr<Kernel> make_kernel(const Request& request, const cpu::Setting& setting) {
    using cpu::StreamOp;
    static const Named<StreamOp> ops{{"copy", StreamOp::copy},
                                     {"scale", StreamOp::scale},
                                     {"add", StreamOp::add},
                                     {"triad", StreamOp::triad}};
    const StreamOp* op = lookup(ops, request.text("op"));
    const auto precision =
        request.text("precision") == "sp" ? cpu::Precision::sp : cpu::Precision::dp;
    if (request.kernel == "peak_flops") return cpu::make_peak_flops(setting, precision);
    if (request.kernel == "stream" && op != nullptr) return cpu::make_stream(setting, *op);
    if (request.kernel == "load_throughput") return cpu::make_load_throughput(setting);
    throw InputError(fmt::format("there is no CPU kernel '{}' with these options", request.kernel));
}

void describe_work(const KnownWork& work, KernelReport& report) {
    const Named<std::optional<double>> amounts{{"flop_dp", work.flop_dp},
                                               {"flop_sp", work.flop_sp},
                                               {"memory_volume", work.memory_volume},
                                               {"loads", work.loads},
                                               {"load_volume", work.load_volume}};
    for (const auto& [key, amount] : amounts) {
        if (amount) report.work.emplace_back(key, *amount);
    }
    if (!work.memory_volume)
        report.reasons.emplace_back("memory_volume", work.why_no_memory_volume);
    if (work.working_set > 0)
        report.circumstances.emplace_back("size", std::to_string(work.working_set));
}

KernelReport run_kernel(const Request& request) {
    const double deadline =
        steady_time() + parse_number(request.text("time_left")).value_or(INFINITY);
    const std::string isa = request.text("isa");
    auto choices = cpu::supported_loops();
    std::erase_if(choices,
                  [&](const cpu::Loops* loops) { return isa != "auto" && isa != loops->name; });
    if (choices.empty())
        return {.skipped = fmt::format("the processor of {} has no {}", host_name(), isa)};

    const cpu::Topology topology;
    const cpu::Team team(topology, std::max<std::uint64_t>(1, request.count("threads")));
    const auto kernel = make_kernel(
        request, {choices.front(), team, request.count("iterations"), request.count("size")});
    KernelReport report{.circumstances = {{"isa", choices.front()->name},
                                          {"threads", std::to_string(team.size())}}};
    describe_work(kernel->work(), report);
    for (auto left = request.count("warmup"); left > 0; --left) static_cast<void>(kernel->repeat());
    const auto measurements = static_cast<int>(request.count("measurements"));
    const double start = steady_time();
    while (wants_another(report.seconds, measurements, steady_time() - start,
                         deadline - steady_time())) {
        report.seconds.push_back(kernel->repeat());
    }
    return report;
}

}  // namespace
}  // namespace daisyflow

int main(int argc, char** argv) {
    using namespace daisyflow;
    return report_errors([&] {
        const Request request = read_request({argv + 1, argv + argc});
        KernelReport report;
        try {
            report = run_kernel(request);
        } catch (const std::exception& error) {
            report = {.failed = error.what()};
        }
        std::cout << encode_kernel_report(report) << '\n';
        return exit_ok;
    });
}
