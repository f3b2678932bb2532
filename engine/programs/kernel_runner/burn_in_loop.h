// Runs the burn-in of one device: several kernels take turns until the `duration` is over.
//
// With `together=1`, standard input is a socket to daisyflow-burn. This program sends a byte when
// it is ready, starts the load when it receives one, and stops when the socket closes.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "programs/kernel_runner/kernel_program.h"

namespace daisyflow {

// Each kernel, under the metric key of the rate that it is to give.
using BurnInLoads = Named<std::unique_ptr<Kernel>>;

// The fraction by which the rate fell from the start of a series to its end, or 0. Start and end
// are the medians of the first and last tenth. Gives nothing if the series is too short.
[[nodiscard]] std::optional<double> sag_of(const std::vector<double>& rates);

// Adds at most a hundred samples of each rate, and the `sag` of the first. `after_each_round` is
// called between two rounds of the loads. A wrong result ends it, and fails the report.
void run_burn_in(const BurnInLoads& loads, const KernelRequest& request, const Meters& meters,
                 KernelReport& report, const std::function<void()>& after_each_round = {});

}  // namespace daisyflow
