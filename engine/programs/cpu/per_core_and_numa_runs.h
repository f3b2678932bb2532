// `per: numa` and `per: core`: one CPU kernel on each group of cores in turn.
#pragma once

#include <functional>

#include "kernels/cpu/pinned_thread_team.h"
#include "programs/kernel_runner/kernel_program.h"

namespace daisyflow {

using TeamMeasurement = std::function<KernelReport(const KernelRequest&, const cpu::ThreadTeam&)>;

// Gives a part for each group among the request's first `cores`. At most `threads` cores of a group
// work. If the request names a `part`, as in a pass, it gives only that part's report.
[[nodiscard]] KernelReport measure_cpu_parts(KernelRequest request, const cpu::Topology& topology,
                                             const TeamMeasurement& measure);

}  // namespace daisyflow
