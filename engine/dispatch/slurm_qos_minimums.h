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

// What `scontrol show assoc_mgr` prints about each QOS and the user's associations.
struct AccountingRecords {
    std::string user;
    std::string text;  // empty if scontrol is missing or does not tell
};

// A process asks only once.
[[nodiscard]] const AccountingRecords& accounting_records(const std::string& conf);

// These return nothing if scontrol is missing or does not tell. `conf` may be empty.
[[nodiscard]] QosMinimums read_qos_minimums(const std::string& conf);
[[nodiscard]] std::string read_qos_of_partition(const std::string& partition,
                                                const std::string& conf);

// Returns the billing of all of a partition's nodes together, or 0 if memory is not billed there.
[[nodiscard]] double read_billing_with_memory(const std::string& partition,
                                              const std::string& conf);

}  // namespace daisyflow
