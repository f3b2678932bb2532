// The units that programs print beside a number, and their conversion. Besides the units of
// base/units.h these are their other spellings, quotients such as ns/op, and multiples of what is
// counted, such as Mcells/s.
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

// The parts of a quotient. The numerator is first, and is empty in "/s".
[[nodiscard]] Strings unit_parts(std::string_view unit);

// Whether the word is a unit whatever the workflow declares: ms and ops/s are, but "cells" is not.
[[nodiscard]] bool is_unit(std::string_view word);
[[nodiscard]] bool is_time_unit(std::string_view word);

// Lower for a time, also for each piece of work, as ns/op is. Higher for work in a time, as ops/ms,
// Gbps and IOPS are.
[[nodiscard]] Better better_for_unit(std::string_view unit);

// Whether the word is a multiple or a fraction of a base unit, as ms and min are.
[[nodiscard]] bool is_multiple(std::string_view word);

// What k, Mi or "million" multiplies by; nothing for any other word.
[[nodiscard]] std::optional<double> multiplier_of(std::string_view word);

// `number` of the unit `printed`, in the unit `wanted`, of which `scale` are what the workflow
// says the program prints. Nothing if they are not of one kind. Throws AmbiguousUnit.
[[nodiscard]] std::optional<double> convert_unit(double number, std::string_view printed,
                                                 std::string_view wanted, double scale = 1);

// How many of `wanted` one `unit` is. Nothing unless one is certainly a multiple of the other.
[[nodiscard]] std::optional<double> unit_ratio(std::string_view unit, std::string_view wanted);

// Whether it is certain that the two measure different things, as ms and MB/s do.
[[nodiscard]] bool are_incompatible(std::string_view printed, std::string_view wanted);

}  // namespace daisyflow
