// Signals as things to ask about and wait for. A handler only notes its signal and wakes the
// waiter, so that work stops at a point of our choosing.
#pragma once

#include <vector>

namespace daisyflow {

// From now on SIGINT and SIGTERM request a stop, and SIGCONT is noted.
void catch_stop_signals();

[[nodiscard]] bool stop_requested();
[[nodiscard]] bool stopped_by_user();  // with Ctrl-C
void clear_stop_request();

// Whether this process was continued since the last call. Slurm sends SIGCONT when it resumes a
// suspended job, and just before it ends one.
bool take_continued();

// Makes the end of any child wake wait_for_event().
void watch_children();

// Returns when a signal has come, a child has ended, a descriptor is readable, or time is up.
void wait_for_event(double seconds, const std::vector<int>& descriptors = {});

// Sleeps the whole time unless a stop is requested.
void sleep_unless_stopped(double seconds);

}  // namespace daisyflow
