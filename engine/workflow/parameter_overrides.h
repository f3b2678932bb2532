// --set: replaces the values of parameters in every matrix that has them.
#pragma once

#include <string>
#include <vector>

#include "workflow/workflow.h"

namespace daisyflow {

// Of the build's matrix and of all benchmarks', sorted.
[[nodiscard]] Strings parameter_names_of(const Workflow& workflow);

// Returns the overrides of those parameters that the workflow has.
[[nodiscard]] Named<Strings> overrides_for(const Workflow& workflow, const Named<Strings>& all);

// Gives "--set n=64,128", shortened for a message.
[[nodiscard]] std::string describe_overrides(const Named<Strings>& overrides);

// Every combination of a matrix with such a parameter gets one of the given values, unless an entry
// of `include` leaves that axis out. Throws InputError if the workflow gets too large.
[[nodiscard]] Workflow with_overrides(Workflow workflow, const Named<Strings>& overrides);

[[nodiscard]] bool is_overridden(const Matrix& matrix, const Named<Strings>& overrides);

// An entry of `include` that is written to extend combinations becomes a combination itself if
// `exclude` has removed all of those among the new values. This removes such entries from `rows`.
void drop_unmatched_extensions(const Matrix& matrix, std::vector<Pairs>& rows);

// Reports what the plan's cases have lost through its overrides: a baseline, or a parameter that
// `include` gives only for the old values. `workflow` is as it was written.
void check_overridden_cases(const Workflow& workflow, const Plan& plan, Diagnostics& diagnostics);

}  // namespace daisyflow
