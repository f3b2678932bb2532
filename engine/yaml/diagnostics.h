// Collects the errors and warnings about one of the user's files, so that all are shown at once:
//
//     bench.yaml:14:17: unknown metric 'flops_db'; did you mean 'flops_dp'?
//        14 |       metrics: [flops_db]
//           |                 ^~~~~~~~
#pragma once

#include <cstddef>
#include <map>
#include <string>

#include "base/error.h"
#include "base/named_values.h"

namespace daisyflow {

// A range of bytes in the decoded text.
struct Position {
    std::size_t offset = 0;
    std::size_t length = 1;
};

// A value that the user wrote, and its position in the file.
struct Located {
    std::string text;
    Position position;
};

class Diagnostics {
public:
    explicit Diagnostics(std::string file) : file_(std::move(file)) {}

    void set_text(std::string text) { text_ = std::move(text); }
    [[nodiscard]] const std::string& text() const { return text_; }
    [[nodiscard]] const std::string& file() const { return file_; }
    [[nodiscard]] std::size_t line_of(Position position) const;

    // Only the first message for a position is kept, since a matrix visits it repeatedly.
    void error(Position position, std::string message);
    void warn(Position position, std::string message);

    // Runs `action`; an InputError from it becomes an error at `position`.
    template <typename Action>
    bool attempt(Position position, const Action& action) {
        try {
            action();
            return true;
        } catch (const InputError& failure) {
            error(position, failure.what());
            return false;
        }
    }

    [[nodiscard]] bool failed() const { return !errors_.empty(); }

    // Tells whether there are so many errors that the reader should stop looking for more.
    [[nodiscard]] bool full() const;

    // These return the formatted messages in the order of the file.
    [[nodiscard]] Strings errors() const;
    [[nodiscard]] Strings warnings() const;

private:
    struct Note {
        Position position;
        std::string message;
    };
    using Notes = std::map<std::size_t, Note>;

    [[nodiscard]] Strings render(const Notes& notes, const std::string& label) const;
    [[nodiscard]] std::string render(const Note& note, const std::string& label) const;

    std::string file_;
    std::string text_;
    Notes errors_;
    Notes warnings_;
};

}  // namespace daisyflow
