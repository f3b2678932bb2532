// One processor's share of a burn-in: several kernels in turn until the `duration` is over.
//
// With `together=1` standard input is a socket to daisyflow-burn. A byte to it says that all is set
// up, a byte from it starts the load, and its end ends this program.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "programs/kernel_runner/kernel_program.h"

namespace daisyflow {

struct BurnInLoad {
    std::unique_ptr<Kernel> kernel;
    std::string rate;              // the metric key of `amount` per second
    std::optional<double> amount;  // of one repetition
};

// The share of its start's rate that the end of a series has lost; 0 if none. Each is the median of
// a tenth of the series. Nothing if that is too short to have a start and an end.
[[nodiscard]] std::optional<double> sag_of(const std::vector<double>& rates);

// Adds at most a hundred samples of each rate, and the `sag` of the first. `after_each_round` is
// called between two rounds of the loads. A wrong result ends it, and fails the report.
void run_burn_in(const std::vector<BurnInLoad>& loads, const KernelRequest& request,
                 const Meters& meters, KernelReport& report,
                 const std::function<void()>& after_each_round = {});

}  // namespace daisyflow
