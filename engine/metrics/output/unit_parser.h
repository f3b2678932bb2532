// Finds the unit that a program prints after a number.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "metrics/output/pattern_capture.h"

namespace daisyflow {

// The word, or the quotient of words, that follows a number. It need not be a unit.
struct UnitWord {
    std::string text;
    Span span;
    bool is_attached = false;  // no space stands before it
    bool is_far = false;       // a tab or several spaces do
};

// The word after the number that ends at `offset`, or after its error as in "1.2 ± 0.1 ms".
// Nothing if the word is the label of what follows, as in "1.5 min 1.2 max 1.9".
[[nodiscard]] std::optional<UnitWord> word_after(std::string_view line, std::size_t offset);

[[nodiscard]] bool has_unit_at(std::string_view line, std::size_t offset);

}  // namespace daisyflow
