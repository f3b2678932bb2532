// Reads the limits of each QOS and association that a job's memory counts against. Unless a QOS has
// DenyOnLimit, Slurm passes a larger job in a test, accepts it, and never starts it.
#pragma once

#include <string>
#include <vector>

#include "dispatch/slurm_qos_minimums.h"

namespace daisyflow {

struct MemoryLimit {
    enum class Scope { job, node, minutes };
    std::string qos;          // empty for the limit of an association
    bool is_billing = false;  // otherwise it is in MiB
    Scope scope = Scope::job;
    double amount = 0;  // of a budget, what is left
};

// Returns those of each QOS, and those of the user's association and of the accounts above it. An
// empty `account` is the user's default one. Slurm shows a QOS's limits per user and per account
// only once it has had a job in that QOS.
[[nodiscard]] std::vector<MemoryLimit> memory_limits_in(const AccountingRecords& records,
                                                        const std::string& account,
                                                        const std::string& partition);

}  // namespace daisyflow
