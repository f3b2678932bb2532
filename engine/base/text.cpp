#include "base/text.h"

#include <fmt/ranges.h>
#include <utf8.h>

#include <algorithm>
#include <cstdint>
#include <random>

namespace daisyflow {
namespace {

bool is_continuation(char byte) {
    return (static_cast<unsigned char>(byte) & 0xC0U) == 0x80U;
}

bool is_control(char32_t code) {
    return (code < 0x20 && code != '\n' && code != '\t') || (code >= 0x7F && code < 0xA0);
}

// Compilers colour their messages with "ESC [ numbers letter".
std::string without_colours(std::string line) {
    for (auto at = line.find("\x1b["); at != std::string::npos; at = line.find("\x1b[", at)) {
        const auto end = std::min(line.find_first_not_of("0123456789;", at + 2), line.size());
        line.erase(at, end - at + 1);
    }
    return line;
}

}  // namespace

std::string_view trim(std::string_view text) {
    constexpr std::string_view blanks = " \t\r\n";
    const auto first = text.find_first_not_of(blanks);
    if (first == std::string_view::npos) return {};
    return text.substr(first, text.find_last_not_of(blanks) - first + 1);
}

std::string lower_case(std::string_view text) {
    std::string lowered(text);
    for (char& letter : lowered) {
        if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
    }
    return lowered;
}

std::string join(const Strings& parts, std::string_view separator) {
    return fmt::format("{}", fmt::join(parts, separator));
}

Strings split(std::string_view text, std::string_view separators) {
    Strings parts;
    std::size_t start = 0;
    while (start < text.size()) {
        const auto end = std::min(text.find_first_of(separators, start), text.size());
        if (end > start) parts.emplace_back(text.substr(start, end - start));
        start = end + 1;
    }
    return parts;
}

std::string counted(std::size_t count, std::string_view noun) {
    return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::size_t find_invalid_utf8(std::string_view text) {
    return utf8::find_invalid(text);
}

std::string printable(std::string_view text) {
    std::string shown;
    shown.reserve(text.size());
    const auto spell = [&](std::string_view bytes) {
        for (const char byte : bytes)
            shown += fmt::format("\\x{:02x}", static_cast<unsigned char>(byte));
    };
    while (!text.empty()) {
        const std::string_view valid = text.substr(0, find_invalid_utf8(text));
        for (const auto* next = valid.begin(); next != valid.end();) {
            const auto* const start = next;
            if (is_control(utf8::unchecked::next(next))) {
                spell({start, next});
            } else {
                shown.append(start, next);
            }
        }
        spell(text.substr(valid.size(), 1));
        text.remove_prefix(std::min(valid.size() + 1, text.size()));
    }
    return shown;
}

std::size_t width_of(std::string_view text) {
    return text.size() - static_cast<std::size_t>(std::ranges::count_if(text, is_continuation));
}

std::string shortened(std::string_view text, std::size_t width) {
    constexpr std::string_view dots = "...";
    if (width_of(text) <= width) return std::string(text);
    std::size_t end = 0;
    for (std::size_t kept = 0; kept + dots.size() < width; ++kept) {
        ++end;
        while (is_continuation(text[end])) ++end;
    }
    return std::string(text.substr(0, end)).append(dots);
}

std::string last_lines(std::string_view text) {
    constexpr std::size_t most_lines = 10;
    constexpr std::size_t most_bytes = 4096;
    constexpr std::size_t most_width = 400;
    Strings lines = split(text.substr(text.size() - std::min(text.size(), most_bytes)), "\r\n");
    if (lines.size() > most_lines) lines.erase(lines.begin(), lines.end() - most_lines);
    for (auto& line : lines) line = shortened(printable(without_colours(line)), most_width);
    return join(lines, "\n");
}

std::string shell_quoted(std::string_view text) {
    std::string quoted = "'";
    for (const char letter : text) {
        if (letter == '\'') {
            quoted += "'\\''";
        } else {
            quoted += letter;
        }
    }
    return quoted + "'";
}

std::string digest_of(std::string_view text) {
    // FNV-1a. std::hash may differ between the machines of a mixed cluster.
    std::uint64_t hash = 0xcbf29ce484222325;
    for (const char byte : text) hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
    return fmt::format("{:016x}", hash);
}

std::string random_hex(std::size_t digits) {
    std::random_device device;
    std::string hex;
    while (hex.size() < digits) hex += fmt::format("{:08x}", device());
    return hex.substr(0, digits);
}

}  // namespace daisyflow
