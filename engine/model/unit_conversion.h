// Converts the units that programs print beside a number. It knows the units of base/units.h, their
// other spellings, quotients such as ns/op, and multiples of counted things such as Mcells/s.
#pragma once

#include <optional>
#include <stdexcept>
#include <string_view>

#include "base/named_values.h"
#include "model/metric_catalogue.h"

namespace daisyflow {

// A printed unit has two meanings, and neither is the workflow's.
class AmbiguousUnit : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

// Splits a quotient. The numerator comes first, and is empty in "/s".
[[nodiscard]] Strings unit_parts(std::string_view unit);

// Whether the word is a unit whatever the workflow declares: ms and ops/s are, but "cells" is not.
[[nodiscard]] bool is_unit(std::string_view word);
[[nodiscard]] bool is_time_unit(std::string_view word);

// Lower is better for a time or a time per operation, such as ns/op. Higher is better for a rate,
// such as ops/ms, Gbps or IOPS.
[[nodiscard]] Better better_for_unit(std::string_view unit);

// Whether the word is a multiple or a fraction of a base unit, as ms and min are.
[[nodiscard]] bool is_multiple(std::string_view word);

// Returns the factor of k, Mi or "million", and nothing for a word that is not a multiplier.
[[nodiscard]] std::optional<double> multiplier_of(std::string_view word);

// Converts `number` from the unit `printed` to the unit `wanted`. The workflow declares that the
// program prints in units of `scale` times `wanted`. Returns nothing if the two measure different
// things. Throws AmbiguousUnit.
[[nodiscard]] std::optional<double> convert_unit(double number, std::string_view printed,
                                                 std::string_view wanted, double scale = 1);

// Returns the size of `unit` in `wanted`, or nothing unless they certainly differ by a factor.
[[nodiscard]] std::optional<double> unit_ratio(std::string_view unit, std::string_view wanted);

// Whether it is certain that the two measure different things, as ms and MB/s do.
[[nodiscard]] bool are_incompatible(std::string_view printed, std::string_view wanted);

}  // namespace daisyflow
