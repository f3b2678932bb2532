#include "base/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdint>
#include <random>

namespace daisyflow {
namespace {

bool is_continuation(char byte) {
    return (static_cast<unsigned char>(byte) & 0xC0U) == 0x80U;
}

// The length of the UTF-8 character that `text` starts with, or 0 if there is none.
std::size_t character_length(std::string_view text) {
    const auto lead = static_cast<unsigned char>(text[0]);
    if (lead < 0x80) return 1;
    if (lead < 0xC2 || lead > 0xF4) return 0;
    std::size_t length = 2;
    if (lead >= 0xE0) length = lead >= 0xF0 ? 4 : 3;
    if (text.size() < length) return 0;
    if (!std::all_of(text.begin() + 1, text.begin() + length, is_continuation)) return 0;
    const auto second = static_cast<unsigned char>(text[1]);
    const bool overlong = (lead == 0xE0 && second < 0xA0) || (lead == 0xF0 && second < 0x90);
    const bool surrogate = lead == 0xED && second > 0x9F;
    const bool too_large = lead == 0xF4 && second > 0x8F;
    return overlong || surrogate || too_large ? 0 : length;
}

bool is_control(std::string_view character) {
    const auto lead = static_cast<unsigned char>(character[0]);
    if (lead == 0xC2) return static_cast<unsigned char>(character[1]) < 0xA0;
    return (lead < 0x20 && lead != '\n' && lead != '\t') || lead == 0x7F;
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
    std::string joined;
    for (std::size_t i = 0; i < parts.size(); ++i) {
        if (i > 0) joined += separator;
        joined += parts[i];
    }
    return joined;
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
    for (std::size_t at = 0; at < text.size();) {
        const auto length = character_length(text.substr(at));
        if (length == 0) return at;
        at += length;
    }
    return std::string_view::npos;
}

std::string printable(std::string_view text) {
    std::string shown;
    shown.reserve(text.size());
    while (!text.empty()) {
        const auto length = character_length(text);
        if (length == 0 || is_control(text.substr(0, length))) {
            shown += fmt::format("\\x{:02x}", static_cast<unsigned char>(text[0]));
            text.remove_prefix(1);
        } else {
            shown += text.substr(0, length);
            text.remove_prefix(length);
        }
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
