// Tells which of Slurm's limits a job can wait out, and which it cannot.
#pragma once

#include <string>

namespace daisyflow {

// For a limit that waiting never clears, such as QOSMaxWallDurationPerJobLimit, returns its name
// and what to change. Returns an empty string for any other reason.
[[nodiscard]] std::string permanent_limit_message(const std::string& reason);

// Whether it limits how many jobs a user, an account or a QOS may have queued.
[[nodiscard]] bool limits_queued_jobs(const std::string& reason);

// Whether it limits how many jobs the user alone may have queued.
[[nodiscard]] bool limits_own_queue(const std::string& reason);

// Whether a job with less memory might be within the limit.
[[nodiscard]] bool limits_memory(const std::string& reason);

}  // namespace daisyflow
