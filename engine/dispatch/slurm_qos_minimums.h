// Reads the least that each QOS lets a job ask for (MinTRESPerJob). Unless the QOS has DenyOnLimit,
// Slurm passes a smaller job in a test, accepts it, and never starts it.
#pragma once

#include <string>

#include "base/named_values.h"

namespace daisyflow {

// For each QOS with a minimum, the amounts by resource, such as "cpu", "mem" (MiB) or "gres/gpu".
using QosMinimums = Named<Named<double>>;

// `text` is the output of `scontrol show assoc_mgr flags=qos`.
[[nodiscard]] QosMinimums parse_qos_minimums(const std::string& text);

// These return nothing if scontrol is missing or does not tell. `conf` may be empty.
[[nodiscard]] QosMinimums read_qos_minimums(const std::string& conf);
[[nodiscard]] std::string read_qos_of_partition(const std::string& partition,
                                                const std::string& conf);

}  // namespace daisyflow
