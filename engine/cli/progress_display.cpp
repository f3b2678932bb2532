#include "cli/progress_display.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "base/environment_variables.h"
#include "base/text.h"
#include "base/time.h"
#include "cli/console_output.h"
#include "report/text_wrapping.h"

namespace daisyflow::cli {

std::string describe_progress(const RunSummary& summary) {
    const Tally& tally = summary.tally;
    const std::size_t bad =
        tally.of(Status::failed) + tally.of(Status::timeout) + tally.of(Status::lost);
    return fmt::format("{} done{}, {} running, {} pending{}", tally.settled(),
                       bad > 0 ? fmt::format(" ({} failed)", bad) : "", tally.of(Status::running),
                       tally.of(Status::pending),
                       summary.waiting.empty() ? "" : "; waiting: " + join(summary.waiting, "; "));
}

ProgressDisplay::ProgressDisplay()
    : on_terminal_(::isatty(STDERR_FILENO) != 0 && variable("TERM") != "dumb"),
      start_(steady_time()) {}

ProgressDisplay::~ProgressDisplay() {
    erase();
}

void ProgressDisplay::erase() const {
    if (on_terminal_) std::fputs("\r\033[K", stderr);
}

void ProgressDisplay::show(const RunSummary& summary) {
    const double now = steady_time();
    const auto seconds = static_cast<int>(now - start_);
    const std::string progress = describe_progress(summary);
    const std::string line = fmt::format("[{}:{:02}] {}", seconds / 60, seconds % 60, progress);
    if (on_terminal_) {
        // A line that wrapped could not be erased.
        if (line != last_line_)
            fmt::print(stderr, "\r{}\033[K",
                       shortened(printable(line), output_width(STDERR_FILENO) - 1));
        last_line_ = line;
        return;
    }
    // Without a terminal, a line is printed when something changes, but less often as the run goes
    // on.
    const bool is_due = last_line_.empty() || summary.waiting != last_waiting_ ||
                        summary.tally.settled() == summary.tally.total() ||
                        now - last_shown_ >= std::clamp((now - start_) / 5, 1.0, 60.0);
    if (progress == last_line_ || !is_due) return;
    print_message(line);
    last_line_ = progress;
    last_waiting_ = summary.waiting;
    last_shown_ = now;
}

void ProgressDisplay::notice(const std::string& message) {
    if (std::exchange(last_notice_, message) == message || message.empty()) return;
    erase();
    print_message(message);
}

}  // namespace daisyflow::cli
