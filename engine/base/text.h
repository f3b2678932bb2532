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

// The pieces between any of the separators, without the empty ones.
[[nodiscard]] Strings split(std::string_view text, std::string_view separators);

// "1 case", "2 cases".
[[nodiscard]] std::string counted(std::size_t count, std::string_view noun);

// The offset of the first byte that is not part of a UTF-8 character, or npos.
[[nodiscard]] std::size_t find_invalid_utf8(std::string_view text);

// Valid UTF-8 that cannot drive a terminal: other bytes, and control characters but for tab and
// newline, are spelled \xNN.
[[nodiscard]] std::string printable(std::string_view text);

// Characters, not bytes.
[[nodiscard]] std::size_t width_of(std::string_view text);

// At most `width` characters, the last of them dots if something was cut.
[[nodiscard]] std::string shortened(std::string_view text, std::size_t width);

// The end of a program's output, printable and short enough for a report.
[[nodiscard]] std::string last_lines(std::string_view text);

// One word to a POSIX shell, whatever the text holds.
[[nodiscard]] std::string shell_quoted(std::string_view text);

// Sixteen hex digits that are the same for the same text on every machine.
[[nodiscard]] std::string digest_of(std::string_view text);

[[nodiscard]] std::string random_hex(std::size_t digits);

}  // namespace daisyflow
