// Finds the whole of a printed number, of which a pattern may have caught only a part.
#pragma once

#include <string_view>

#include "metrics/output/pattern_capture.h"

namespace daisyflow {

struct PrintedNumber {
    double value = 0;
    Span span;
};

// Where the first digit of the captured number stands. Throws BadOutput if it is no number.
[[nodiscard]] std::size_t first_digit(const Capture& capture);

// `expression` is the pattern's text. Throws BadOutput if the number can be read in two ways.
[[nodiscard]] PrintedNumber read_number(const Capture& capture, std::string_view expression);

// Throws the BadOutput for captured text that is no number.
[[noreturn]] void refuse_as_number(std::string_view text);

}  // namespace daisyflow
