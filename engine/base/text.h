// String operations that the standard library lacks.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "base/named_values.h"

namespace daisyflow {

[[nodiscard]] std::string_view trim(std::string_view text);
[[nodiscard]] std::string lower_case(std::string_view text);
[[nodiscard]] std::string join(const Strings& parts, std::string_view separator);

// Splits at any of the separator characters and drops empty pieces.
[[nodiscard]] Strings split(std::string_view text, std::string_view separators);

// Formats a count with its noun: "1 case", "2 cases".
[[nodiscard]] std::string counted(std::size_t count, std::string_view noun);

// Returns the offset of the first byte that is not valid UTF-8, or npos.
[[nodiscard]] std::size_t find_invalid_utf8(std::string_view text);

// Writes invalid UTF-8 and control characters, except tab and newline, as \xNN for a terminal.
[[nodiscard]] std::string printable(std::string_view text);

// Counts characters, not bytes.
[[nodiscard]] std::size_t width_of(std::string_view text);

// Truncates to `width` characters, ending in dots if anything was cut.
[[nodiscard]] std::string shortened(std::string_view text, std::size_t width);

// Returns the end of a program's output, printable and short enough for a report.
[[nodiscard]] std::string last_lines(std::string_view text);

// Quotes any text so that a POSIX shell reads it as one word.
[[nodiscard]] std::string shell_quoted(std::string_view text);

// Returns a hash of sixteen hex digits, which is the same on every machine.
[[nodiscard]] std::string digest_of(std::string_view text);

[[nodiscard]] std::string random_hex(std::size_t digits);

}  // namespace daisyflow
