// The log of one case or build. However much is printed, it keeps the first and the last MiB.
// Only its owner can read it until it is closed, which takes the credentials out.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "base/files.h"

namespace daisyflow {

class Log {
public:
    explicit Log(Path file) : path_(std::move(file)) {}

    // Only to memory, so that it is safe while something is being timed.
    void append(std::string_view bytes);

    // The file is made when there is first something to write.
    void flush();
    void close();

    [[nodiscard]] bool is_empty() const { return total_ == 0; }
    [[nodiscard]] std::string tail() const;

    // Why the file is incomplete; empty if all is well. A full disk costs the log, not the figures.
    [[nodiscard]] const std::string& trouble() const { return error_; }

private:
    void write(std::string_view bytes);
    void publish();

    Path path_;
    Descriptor file_;
    std::size_t total_ = 0;
    std::string unwritten_;  // of the first part
    std::string recent_;     // at least the last part
    std::string error_;
};

}  // namespace daisyflow
