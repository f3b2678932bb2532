#include "metrics/output/terminal_text_cleanup.h"

#include <utf8.h>

#include <algorithm>
#include <cctype>

#include "base/text.h"
#include "base/units.h"

namespace daisyflow {
namespace {

using namespace std::string_view_literals;

constexpr auto npos = std::string_view::npos;

bool is_digit(char letter) {
    return std::isdigit(static_cast<unsigned char>(letter)) != 0;
}

// The escape code that `text` starts with, in one of the three forms of ECMA-48. A code that is
// cut off takes no text with it.
std::string_view escape_code(std::string_view text) {
    constexpr std::size_t longest_title = 2048;
    if (text.starts_with("\x1b]")) {
        const auto end = text.substr(0, longest_title).find_first_of("\a\x1b\n", 2);
        return text.substr(0, end == npos || text[end] == '\n' ? 2 : end);
    }
    const bool has_numbers = text.starts_with("\x1b[");
    const char last_inner = has_numbers ? '?' : '/';
    std::size_t end = has_numbers ? 2 : 1;
    while (end < text.size() && text[end] >= ' ' && text[end] <= last_inner) ++end;
    const bool is_whole = end < text.size() && text[end] > last_inner && text[end] <= '~';
    return text.substr(0, is_whole ? end + 1 : 1);
}

}  // namespace

PrintedText::PrintedText(std::string_view bytes) {
    constexpr std::string_view byte_order_mark = "\uFEFF";
    constexpr std::string_view invisible = "\0\a\x0e\x0f\x1a"sv;
    const std::string valid = utf8::replace_invalid(bytes);
    text_.reserve(valid.size());
    for (std::string_view rest = valid; !rest.empty();) {
        std::size_t length = 1;
        if (rest.starts_with(byte_order_mark)) {
            length = byte_order_mark.size();
        } else if (rest[0] == '\x1b') {
            length = escape_code(rest).size();
            apply_escape_code(rest.substr(0, length));
        } else if (rest[0] == '\r') {
            return_to_line_start();
        } else if (rest[0] == '\b') {
            ++backspaces_;
        } else if (rest[0] < ' ' && contains(invisible, rest[0])) {
            length = std::min(rest.find_first_not_of(invisible), rest.size());
            if (length < rest.size() && is_digit(rest[length]) && !text_.empty() &&
                is_digit(text_.back()))
                text_ += replacement_character;
        } else {
            add(rest[0]);
        }
        rest.remove_prefix(length);
    }
}

void PrintedText::add(char letter) {
    if (letter == '\n') {
        backspaces_ = 0;
        if (!text_.empty() && is_return_.size() == text_.size() && is_return_.back()) {
            is_return_.back() = false;
            return;
        }
    }
    for (; backspaces_ > 0 && !text_.empty() && text_.back() != '\n'; --backspaces_) {
        auto end = text_.end();
        utf8::unchecked::prior(end);
        text_.erase(end, text_.end());
    }
    backspaces_ = 0;
    text_ += letter;
}

void PrintedText::return_to_line_start() {
    backspaces_ = 0;
    if (text_.empty() || text_.back() == '\n') return;
    is_return_.resize(text_.size());
    is_return_.push_back(true);
    text_ += '\n';
}

// Colours, titles and the like change no text.
void PrintedText::apply_escape_code(std::string_view code) {
    const char action = code.starts_with("\x1b[") ? code.back() : '\0';
    if (action == 'D') {
        const double columns = parse_number(code.substr(2, code.size() - 3)).value_or(1);
        backspaces_ += static_cast<std::size_t>(std::clamp(columns, 1.0, 1e6));
    } else if (action == 'C') {
        add(' ');
    } else if (action == 'G' || action == 'u' || code == "\x1b[2K" || code == "\0338") {
        return_to_line_start();
    } else if (contains("ABEFHf"sv, action)) {
        return_to_line_start();
        if (!text_.empty() && is_return_.size() == text_.size()) is_return_.back() = false;
    }
}

bool PrintedText::is_overwritten(std::string_view earlier, std::string_view later) const {
    const std::string_view before = text().substr(0, offset_in(text_, later));
    bool has_returned = false;
    for (auto end = before.find('\n', offset_in(text_, earlier)); end != npos;
         end = before.find('\n', end + 1)) {
        if (end >= is_return_.size() || !is_return_[end]) return false;
        has_returned = true;
    }
    return has_returned;
}

std::string_view lines_around(std::string_view text, std::string_view part) {
    const std::size_t offset = offset_in(text, part);
    const std::size_t begin = text.substr(0, offset).rfind('\n') + 1;
    return text.substr(begin, text.find('\n', offset + part.size()) - begin);
}

std::string quote_line(std::string_view text, std::string_view part) {
    constexpr std::size_t reach = 120;
    std::string_view line = lines_around(text, part.substr(0, 0));
    const std::size_t at = offset_in(line, part);
    const bool is_cut_after = line.size() > at + reach;
    const bool is_cut_before = at > reach;
    if (is_cut_after) line = line.substr(0, line.find_last_of(" \t,", at + reach) + 1);
    if (is_cut_before)
        line.remove_prefix(std::min(line.find_first_of(" \t,", at - reach), line.size()));
    return (is_cut_before ? "... " : "") + printable(trim(line)) + (is_cut_after ? " ..." : "");
}

}  // namespace daisyflow
