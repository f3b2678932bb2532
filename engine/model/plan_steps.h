// Finds the `prepare` and `finish` steps of a plan. They come last in Plan::builds, in the order in
// which they run, so they have the records, retries and logs of builds.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "model/run_plan.h"

namespace daisyflow {

// The number of builds that are not steps, which is also the index of the first step.
[[nodiscard]] inline std::size_t count_builds(const Plan& plan) {
    return plan.builds.size() - plan.steps.size();
}

[[nodiscard]] inline bool is_prepare_step(const Plan& plan, std::size_t index) {
    return index < plan.builds.size() && plan.builds[index].stage == Build::Stage::prepare;
}

[[nodiscard]] inline std::vector<std::size_t> prepare_steps(const Plan& plan) {
    std::vector<std::size_t> indices;
    for (std::size_t i = count_builds(plan); is_prepare_step(plan, i); ++i) indices.push_back(i);
    return indices;
}

[[nodiscard]] inline std::optional<std::size_t> finish_step(const Plan& plan) {
    if (plan.builds.empty() || plan.builds.back().stage != Build::Stage::finish)
        return std::nullopt;
    return plan.builds.size() - 1;
}

}  // namespace daisyflow
