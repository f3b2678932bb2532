// The units that programs print beside a number, and their conversion. Besides the units of
// base/units.h these are their other spellings, quotients such as ns/op, and multiples of what is
// counted, such as Mcells/s.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "metrics/output/capture.h"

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

// Whether the word is a unit whatever the workflow declares: ms and ops/s are, but "cells" is not.
[[nodiscard]] bool is_unit(std::string_view word);
[[nodiscard]] bool has_unit_at(std::string_view line, std::size_t offset);
[[nodiscard]] bool is_time_unit(std::string_view word);

// What k, Mi or "million" multiplies by; nothing for any other word.
[[nodiscard]] std::optional<double> multiplier_of(std::string_view word);

// `number` of the unit `printed`, in the unit `wanted`, of which `scale` are what the workflow
// says the program prints. Nothing if they are not of one kind. Throws BadOutput if `printed` has
// two meanings, and neither is the workflow's.
[[nodiscard]] std::optional<double> convert_unit(double number, std::string_view printed,
                                                 std::string_view wanted, double scale = 1);

// Whether it is certain that the two measure different things, as ms and MB/s do.
[[nodiscard]] bool are_incompatible(std::string_view printed, std::string_view wanted);

}  // namespace daisyflow
