// Reads the most memory that each QOS and the user's associations allow. Unless a QOS has
// DenyOnLimit, Slurm passes a larger job in a test, accepts it, and never starts it.
#pragma once

#include <cstdint>
#include <string>

#include "base/named_values.h"

namespace daisyflow {

// Bytes by the name of the QOS. An association's limit has an empty name.
using MemoryLimits = Named<std::uint64_t>;

// Returns nothing if scontrol is missing or does not tell. `conf` may be empty.
[[nodiscard]] MemoryLimits read_memory_limits(const std::string& conf);

}  // namespace daisyflow
