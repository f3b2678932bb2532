// Signal handling. A handler only records its signal and wakes the waiting thread, so that work
// stops at a safe point.
#pragma once

#include <vector>

namespace daisyflow {

// After this call, SIGINT and SIGTERM request a stop, and SIGCONT is recorded.
void catch_stop_signals();

[[nodiscard]] bool stop_requested();
[[nodiscard]] bool stopped_by_user();  // with Ctrl-C
void clear_stop_request();

// Tells whether SIGCONT arrived since the last call. Slurm sends it when it resumes a suspended
// job, and just before it ends one.
bool take_continued();

// Makes the end of any child wake wait_for_event().
void watch_children();

// Returns when a signal has come, a child has ended, a descriptor is readable, or time is up.
void wait_for_event(double seconds, const std::vector<int>& descriptors = {});

// Sleeps the whole time unless a stop is requested.
void sleep_unless_stopped(double seconds);

}  // namespace daisyflow
