// What Slurm's names for its limits mean for a job: to wait, or to give up.
#pragma once

#include <string>

namespace daisyflow {

// For a limit that no waiting clears, such as QOSMaxWallDurationPerJobLimit: its name and what to
// change. Empty for any other reason.
[[nodiscard]] std::string permanent_limit_message(const std::string& reason);

// Whether it limits how many jobs the user alone may have queued.
[[nodiscard]] bool limits_own_queue(const std::string& reason);

}  // namespace daisyflow
