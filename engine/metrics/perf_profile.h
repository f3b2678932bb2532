// The source `perf`: where a program spends its time, sampled by the system's timer, which needs no
// hardware counter.
#pragma once

#include "metrics/source.h"

namespace daisyflow {

[[nodiscard]] Source perf_source();

// From the lines of `perf report`: samples, nanoseconds, object and function, with tabs between.
// Most systems let an ordinary user sample only user mode. The time in the kernel is then the
// subject's system time, which the operating system keeps for everybody.
[[nodiscard]] Counts read_perf_report(const std::string& report, bool is_user_mode_only,
                                      const PassTarget& target);

}  // namespace daisyflow
