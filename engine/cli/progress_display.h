// A run's progress: one line that is redrawn on a terminal, and plain lines elsewhere.
#pragma once

#include <string>

#include "model/run_report.h"

namespace daisyflow::cli {

// "3 done (1 failed), 1 running, 8 pending; waiting: zinnia: Resources".
[[nodiscard]] std::string describe_progress(const RunSummary& summary);

class ProgressDisplay {
public:
    ProgressDisplay();
    ProgressDisplay(const ProgressDisplay&) = delete;
    ProgressDisplay& operator=(const ProgressDisplay&) = delete;
    ~ProgressDisplay();

    void show(const RunSummary& summary);

    // Prints a line that is not redrawn. The same message is not printed twice in a row.
    void notice(const std::string& message);

private:
    void erase() const;

    bool on_terminal_;
    double start_;
    double last_shown_ = 0;
    std::string last_line_;
    Strings last_waiting_;
    std::string last_notice_;
};

}  // namespace daisyflow::cli
