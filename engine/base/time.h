// Clocks, and lengths of time as people and Slurm write them. All times are in seconds.
#pragma once

#include <string>
#include <string_view>

namespace daisyflow {

// Since the epoch: for what is stored, or compared between machines.
[[nodiscard]] double wall_time();

// Never steps: for measurements and deadlines.
[[nodiscard]] double steady_time();

// "20" is minutes; "90s", "2h", "1h30m"; "1:30:00" and "2-12" as sbatch reads them.
// Throws InputError.
[[nodiscard]] double parse_duration(std::string_view text);

// "0.5 s", "45 s", "20 min", "1 h 30 min".
[[nodiscard]] std::string format_duration(double seconds);

// A wall time in UTC, by a strftime pattern; ISO 8601 by default.
[[nodiscard]] std::string format_utc(double time, const char* pattern = "%Y-%m-%dT%H:%M:%SZ");

}  // namespace daisyflow
