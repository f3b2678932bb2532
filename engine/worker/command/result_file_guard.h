// A file from which a figure is read, guarded for one repetition so that what is read is what that
// repetition wrote. The user's file is never moved or removed.
#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "worker/case_execution.h"
#include "worker/command/file_write_detection.h"

namespace daisyflow {

class ResultFileGuard {
public:
    // Unless the file is the repetition's own, this waits until no other run has claimed it.
    ResultFileGuard(Path file, bool is_own, Execution& execution);
    ResultFileGuard(const ResultFileGuard&) = delete;
    ResultFileGuard& operator=(const ResultFileGuard&) = delete;
    ~ResultFileGuard();

    // What was written since: all of it, or only the lines that were appended. Throws BadOutput if
    // nothing was, or if `start_matters` and the file may as well have been written anew.
    [[nodiscard]] std::string fresh_content(bool start_matters) const;

private:
    void claim(Execution& execution);

    Path file_;
    Path claim_;
    std::optional<WriteWatch> watch_;  // nothing if there was no file
    std::size_t old_size_ = 0;
    std::string old_digest_;
};

}  // namespace daisyflow
