// Reads and writes files in pieces, for content that may be too large for memory. Every function
// here throws SystemError, with the path in the message.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "base/error.h"
#include "base/files.h"

namespace daisyflow {

// Takes the next piece of a text.
using Sink = std::function<void(std::string_view)>;

// Gives a whole text to a sink, in pieces of any size.
using Producer = std::function<void(const Sink&)>;

// Buffers small pieces, so that `destination` is called once for each large block.
void write_in_blocks(const Producer& produce, const Sink& destination);

// Like replace_file: a reader sees the old content or the new, never a part.
void replace_file_with(const Path& path, const Producer& produce);

// Another host has replaced a file, and what was read of it so far no longer counts.
class StaleFile : public SystemError {
public:
    using SystemError::SystemError;
};

// Calls `read` again while it throws StaleFile, a few times at most.
void repeat_while_stale(const std::function<void()>& read);

// Throws StaleFile.
class LineReader {
public:
    // A file that does not exist has no lines.
    explicit LineReader(const Path& path, std::size_t offset = 0);

    // Returns the next complete line without its newline. The view is valid until the next call.
    [[nodiscard]] std::optional<std::string_view> next();

    // After the last complete line, tells whether the file ends in an unterminated one.
    [[nodiscard]] bool has_rest() const { return start_ < buffer_.size(); }

private:
    Path path_;
    Descriptor file_;
    std::string buffer_;
    std::size_t start_ = 0;  // the offset of the next line in the buffer
};

}  // namespace daisyflow
