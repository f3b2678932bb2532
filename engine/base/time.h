// Clocks, and durations as people and Slurm write them. All times are in seconds.
#pragma once

#include <string>
#include <string_view>

namespace daisyflow {

// Returns seconds since the epoch, for times that are stored or compared between machines.
[[nodiscard]] double wall_time();

// Reads the monotonic clock, for measurements and deadlines.
[[nodiscard]] double steady_time();

// Accepts "90s", "2h" and "1h30m", and also "20" (minutes), "1:30:00" and "2-12" as sbatch reads
// them. Throws InputError.
[[nodiscard]] double parse_duration(std::string_view text);

// Returns, for example, "0.5 s", "45 s", "20 min" or "1 h 30 min".
[[nodiscard]] std::string format_duration(double seconds);

// Formats a wall time in UTC with a strftime pattern, by default as ISO 8601.
[[nodiscard]] std::string format_utc(double time, const char* pattern = "%Y-%m-%dT%H:%M:%SZ");

}  // namespace daisyflow
