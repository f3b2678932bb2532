// The scontrol commands that a validation prints, since it changes no node's state by itself.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "model/run_plan.h"
#include "model/validation_result.h"

namespace daisyflow {

// Through any partition that is up.
[[nodiscard]] std::set<std::string> nodes_open_to_users(const Cluster& cluster);

// One line, short enough for `sinfo -R`.
[[nodiscard]] std::string drain_reason(const Plan& plan, const NodeVerdict& node);

// To drain the failed nodes, and to make the drained ones testable. The cluster has the partition.
[[nodiscard]] std::vector<Advice> advice_on(const Plan& plan, const ValidationResult& evaluation,
                                            const Cluster& cluster);

}  // namespace daisyflow
