// What a program printed or wrote, as text that patterns can search.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace daisyflow {

// Stands for a byte that is not UTF-8, and for a NUL between two digits.
inline constexpr std::string_view replacement_character = "\uFFFD";

// UTF-8 with "\n" line ends, and without escape codes, NULs and byte-order marks. Each state of a
// progress line is a line of its own. Text that follows backspaces replaces what they passed over.
class PrintedText {
public:
    explicit PrintedText(std::string_view bytes);

    [[nodiscard]] std::string_view text() const { return text_; }

    // Whether two parts of text() lie in different states of one progress line.
    [[nodiscard]] bool is_overwritten(std::string_view earlier, std::string_view later) const;

private:
    void add(char letter);
    void return_to_line_start();
    void apply_escape_code(std::string_view code);

    std::string text_;
    std::vector<bool> is_return_;  // by offset: the line end stands for a carriage return
    std::size_t backspaces_ = 0;   // that no text has followed yet
};

// Where `part`, which lies in `text`, begins.
[[nodiscard]] inline std::size_t offset_in(std::string_view text, std::string_view part) {
    return static_cast<std::size_t>(part.data() - text.data());
}

// The whole lines of `text` that `part` lies in, without the last line end.
[[nodiscard]] std::string_view lines_around(std::string_view text, std::string_view part);

// The line in which `part` begins, for a message. A long line is cut between words only, because
// a credential is removed from a message only where it is whole.
[[nodiscard]] std::string quote_line(std::string_view text, std::string_view part);

}  // namespace daisyflow
