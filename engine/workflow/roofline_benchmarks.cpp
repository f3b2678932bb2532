#include "workflow/roofline_benchmarks.h"

namespace daisyflow {

std::vector<BenchmarkDefinition> ceiling_definitions(Position position) {
    const auto ceiling = [&](const char* key, const char* kernel, Pairs options) {
        options.emplace_back("device", "${device:-cpu}");
        return BenchmarkDefinition{.benchmark = {.name = "ceiling",
                                                 .variant = key,
                                                 .kernel = kernel,
                                                 .with = std::move(options),
                                                 .warmup = 1,
                                                 .timeout = default_timeout},
                                   .position = position,
                                   .uses_build = false,
                                   .is_ceiling = true};
    };
    return {ceiling("flops_dp", "peak_flops", {{"precision", "dp"}}),
            ceiling("flops_sp", "peak_flops", {{"precision", "sp"}}),
            ceiling("memory_bandwidth", "stream", {{"op", "triad"}})};
}

}  // namespace daisyflow
