#include "report/text_wrapping.h"

#include <sys/ioctl.h>
#include <unistd.h>
#include <utf8.h>

#include <algorithm>
#include <clocale>
#include <cwchar>

#include "base/environment_variables.h"
#include "base/text.h"
#include "base/units.h"

namespace daisyflow {
namespace {

std::size_t character_width(char32_t code) {
    if (code < 0x80) return 1;
    // wcwidth knows the characters of the thread's locale, and the program's own locale is "C".
    static const locale_t unicode = ::newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
    const locale_t previous = ::uselocale(unicode);
    const int width = ::wcwidth(static_cast<wchar_t>(code));
    ::uselocale(previous);
    return width < 0 ? 1 : static_cast<std::size_t>(width);
}

// The places at which a line can end, from the worst to the best.
enum class Break { in_number, in_word, in_name, between_words };

Break break_between(char before, char after) {
    constexpr std::string_view numeric = "0123456789.%+-";
    // A number stays with its unit if it can.
    if (after == ' ' && before >= '0' && before <= '9') return Break::in_name;
    if (after == ' ' || after == '[' || after == '@' || before == ',') return Break::between_words;
    if (contains(std::string_view("/=_:"), before)) return Break::in_name;
    if (!contains(numeric, before) || !contains(numeric, after))
        return before == '-' ? Break::in_name : Break::in_word;
    return Break::in_number;
}

// How many bytes of the text go on its first line.
std::size_t first_line_size(std::string_view text, std::size_t width) {
    const std::size_t start = text.find_first_not_of(' ');
    std::size_t best_size = text.size();
    Break best = Break::in_number;
    std::size_t used = 0;
    for (const auto* next = text.begin(); next != text.end();) {
        const auto size = static_cast<std::size_t>(next - text.begin());
        const std::size_t columns = character_width(utf8::unchecked::next(next));
        if (size > start && columns > 0 && break_between(text[size - 1], text[size]) >= best) {
            best = break_between(text[size - 1], text[size]);
            best_size = size;
        }
        used += columns;
        if (used > width && size > start) return best_size;
    }
    return text.size();
}

// Where the word that starts at `start` ends. A quotation counts as one word.
std::size_t end_of_word(std::string_view line, std::size_t start) {
    const std::size_t first = line.find_first_not_of(" (", start);
    if (first == std::string_view::npos) return line.size();
    const bool is_quoted = line[first] == '`' || line[first] == '\'';
    return std::min(line.find(' ', is_quoted ? line.find(line[first], first + 1) : first),
                    line.size());
}

std::string wrap_sentence(std::string_view line, std::size_t width) {
    std::string wrapped;
    std::size_t used = 0;
    for (std::size_t start = 0; start < line.size();) {
        const std::string_view word = line.substr(start, end_of_word(line, start) - start);
        // The word begins with its space, which completes the indentation.
        if (start > 0 && used + display_width(word) > width) {
            wrapped += "\n ";
            used = 1;
        }
        wrapped += word;
        used += display_width(word);
        start += word.size();
    }
    return wrapped;
}

}  // namespace

std::size_t output_width(int descriptor) {
    double width = parse_number(variable("COLUMNS")).value_or(0);
    winsize size{};
    if (width < 1 && ::ioctl(descriptor, TIOCGWINSZ, &size) == 0) width = size.ws_col;
    return width < 1 ? 100 : static_cast<std::size_t>(std::clamp(width, 40.0, 100'000.0));
}

std::size_t display_width(std::string_view text) {
    std::size_t width = 0;
    for (const auto* next = text.begin(); next != text.end();)
        width += character_width(utf8::unchecked::next(next));
    return width;
}

Strings wrap_line(std::string_view line, std::size_t width, std::size_t indent) {
    Strings lines;
    while (!line.empty()) {
        const std::size_t margin = lines.empty() || width < 4 * indent ? 0 : indent;
        const std::size_t size = first_line_size(line, width - margin);
        lines.push_back(std::string(margin, ' ').append(line.substr(0, size)));
        line.remove_prefix(std::min(line.find_first_not_of(' ', size), line.size()));
    }
    return lines;
}

std::string format_prose(std::string_view text) {
    std::string shown = printable(text);
    if (::isatty(STDOUT_FILENO) == 0) return shown;
    const std::size_t width = output_width();
    std::string wrapped;
    for (std::string_view rest = shown; !rest.empty();) {
        const std::string_view line = rest.substr(0, rest.find('\n'));
        wrapped += line.starts_with(' ') ? std::string(line) : wrap_sentence(line, width);
        wrapped += rest.substr(line.size(), 1);
        rest.remove_prefix(std::min(line.size() + 1, rest.size()));
    }
    return wrapped;
}

}  // namespace daisyflow
