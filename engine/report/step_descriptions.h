// What the reports say about a run's `prepare` and `finish` steps, about --set and about known
// failures.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "model/run_report.h"

namespace daisyflow {

// For example {"2 prepare steps", "1 build"}: the work that comes before the cases.
[[nodiscard]] Strings describe_work_before_cases(const Plan& plan);

// "prepare/mesh passed in 3 s, finish failed"; empty if there are no steps.
[[nodiscard]] std::string describe_steps(const Report& report);

// The indices in Plan::builds of the steps that did not pass, unless a case gives their reason.
[[nodiscard]] std::vector<std::size_t> unreported_step_failures(const Report& report);

// Whether the case has a `known_failure`, and has either failed as expected or passed.
[[nodiscard]] bool concerns_known_failure(const Benchmark& benchmark, const Result& result);

// "--set n=64,128 --set mode=fast"; empty if the run has none.
[[nodiscard]] std::string describe_overrides(const Plan& plan);

}  // namespace daisyflow
