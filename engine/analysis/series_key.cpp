#include "analysis/series_key.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/files.h"
#include "base/text.h"

namespace daisyflow {

std::string definition_of(const Plan& plan, const Case& one, const std::string& metric) {
    const Benchmark& benchmark = plan.benchmark_of(one);
    const Resources& resources = plan.shapes[one.shape].resources;
    Strings parts{benchmark.command,
                  benchmark.kernel,
                  benchmark.setup,
                  benchmark.cwd,
                  benchmark.device,
                  fmt::format("{} {} {} {} {} {}", benchmark.control, one.threads, resources.nodes,
                              resources.tasks, resources.cpus, resources.gpus)};
    // Without a name of their own, gcc/bench.yaml and clang/bench.yaml are both called bench.
    if (const Path file = plan.file; file.stem() == plan.workflow)
        parts.push_back(file.parent_path().lexically_relative(plan.workspace));
    for (Pairs pairs : {benchmark.with, benchmark.env}) {
        std::ranges::sort(pairs);
        for (const auto& [name, value] : pairs) parts.push_back(fmt::format("{}={}", name, value));
    }
    if (const auto own = std::ranges::find(benchmark.extract, metric, &Extraction::name);
        own != benchmark.extract.end())
        parts.push_back(
            fmt::format("{} {} {}", own->pattern, own->pointer.value_or(""), own->scale));
    return digest_of(join(parts, {"\0", 1}));
}

SeriesKey key_of(const Report& report, std::size_t index, const Metric& metric) {
    const Case& one = report.plan->cases[index];
    const Pairs& circumstances = report.cases[index].circumstances;
    std::string hardware = value_in(circumstances, "cpu");
    if (const std::string threads = value_in(circumstances, "threads");
        !threads.empty() && one.threads == 0)
        hardware += fmt::format(" ({} threads)", threads);
    if (const std::string gpu = value_in(circumstances, "gpu"); !gpu.empty())
        hardware += ", " + gpu;
    return {one.id,        metric.key, metric.unit,
            metric.source, hardware,   definition_of(*report.plan, one, metric.key)};
}

}  // namespace daisyflow
