// The source `perf`: where a program spends its time, sampled by the system's timer, which needs no
// hardware counter.
#pragma once

#include "metrics/source.h"

namespace daisyflow {

// Reads the lines of `perf report`: samples, nanoseconds, object and function, separated by tabs.
// Most systems let an ordinary user sample only user mode. The time in the kernel is then taken
// from the target's system time.
[[nodiscard]] Counts read_perf_report(const std::string& report, bool is_user_mode_only,
                                      const PassTarget& target);

}  // namespace daisyflow
