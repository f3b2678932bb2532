// Measures text in terminal columns, and breaks it into lines that fit.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "base/named_values.h"

namespace daisyflow {

// The value of COLUMNS, else the width of the terminal at this file descriptor, else 100. It is
// never less than 40.
[[nodiscard]] std::size_t output_width(int descriptor = 1);

// The columns that valid UTF-8 takes on a terminal: two for a Chinese character, none for an
// accent.
[[nodiscard]] std::size_t display_width(std::string_view text);

// Breaks one line of valid UTF-8 into lines of at most `width` columns, and indents all but the
// first by `indent`. It breaks between words if it can, then between the parts of a name.
[[nodiscard]] Strings wrap_line(std::string_view line, std::size_t width, std::size_t indent = 0);

// Makes sentences printable and, only on a terminal, wraps them between words. Indented lines and
// quoted text stay whole, because they hold commands to paste and the output of programs.
[[nodiscard]] std::string format_prose(std::string_view text);

}  // namespace daisyflow
