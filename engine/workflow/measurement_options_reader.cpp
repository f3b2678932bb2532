#include "workflow/measurement_options_reader.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "base/time.h"
#include "base/units.h"
#include "model/metric_source_catalogue.h"
#include "model/work_kind.h"
#include "site/metric_sources_reader.h"
#include "workflow/environment_reader.h"

namespace daisyflow {
namespace {

double parse_threshold(const std::string& text) {
    const Quantity share = parse_quantity(text);
    const double value = share.unit == "%" ? share.value / 100 : share.value;
    if (value >= 0 && value <= 1 && (share.unit.empty() || share.unit == "%")) return value;
    throw InputError("a threshold is a share from 0 to 1; write 0.05 or 5%");
}

bool may_need_a_pass(const Benchmark& benchmark) {
    const auto is_counted = [&](const std::string& base_metric) {
        if (std::ranges::count(benchmark.extract, base_metric, &Extraction::name) > 0) return false;
        if (base_metric.starts_with(cuda_prefix)) return true;
        // A meter needs a pass only for a command that runs on a device.
        return std::ranges::any_of(source_kinds(), [&](const SourceKind& kind) {
            return kind.needs_pass && contains(kind.keys, base_metric) &&
                   (!kind.has_meter || !benchmark.device.empty());
        });
    };
    return benchmark.profiles_functions || benchmark.profiles_gpu_kernels ||
           std::ranges::any_of(benchmark.metrics, [&](const auto& key) {
               return std::ranges::any_of(base_metrics_of(key), is_counted);
           });
}

}  // namespace

void read_measurement_options(const Field& field, BenchmarkDefinition& definition) {
    Benchmark& benchmark = definition.benchmark;
    const auto word = [&](const char* key) {
        return lower_case(field[key].spelling().value_or(Located{}).text);
    };
    const std::string profiler = word("profiler");
    const std::string mode = word("mode");
    benchmark.threshold = field["threshold"].parsed(parse_threshold);
    benchmark.sources = read_source_choice(field["sources"]);
    benchmark.fixed_time = field["fixed_time"].flag().value_or(false);
    benchmark.control = field["control"].flag().value_or(mode == "control");
    benchmark.profiles_functions = profiler == "perf";
    benchmark.profiles_gpu_kernels = field["kernels"].flag().value_or(false) || profiler == "nsys";
    if (!contains(Strings{"", "none", "false", "perf", "nsys"}, profiler))
        warn_ignored(
            field["profiler"],
            fmt::format("the case runs without {}; the profilers are perf and nsys", profiler));
    if (!contains(Strings{"", "auto", "automatic", "control"}, mode))
        warn_ignored(field["mode"], "the modes are automatic and control");
    if (work_kind(benchmark).has_known_work && std::exchange(benchmark.fixed_time, false))
        warn_ignored(field["fixed_time"], "a kernel does the same work however long it takes");
    const auto given = field["pass_timeout"].parsed(parse_duration);
    if (may_need_a_pass(benchmark)) benchmark.pass_timeout = given.value_or(benchmark.timeout);
}

}  // namespace daisyflow
