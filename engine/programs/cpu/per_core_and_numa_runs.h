// `per: numa` and `per: core`: one CPU kernel on each group of cores in turn.
#pragma once

#include <functional>

#include "kernels/cpu/pinned_thread_team.h"
#include "programs/kernel_runner/kernel_program.h"

namespace daisyflow {

using TeamMeasurement = std::function<KernelReport(const KernelRequest&, const cpu::ThreadTeam&)>;

// A report with a part for each group among the request's first `cores`, of which at most `threads`
// work. With `part` in the request, as in a pass, it is just the report of that one.
[[nodiscard]] KernelReport measure_cpu_parts(KernelRequest request, const cpu::Topology& topology,
                                             const TeamMeasurement& measure);

}  // namespace daisyflow
