// Theoretical ceilings, computed from a specification.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/processor_specification.h"

namespace daisyflow {

inline constexpr int most_cores = 100'000;

// Reads a clock such as "2.6 GHz" or "1050MHz". Throws InputError.
[[nodiscard]] double parse_clock(const std::string& text);

// Letter case, punctuation and makers' names do not matter, but every other word does: an
// "RTX 3060 Ti" is no "RTX 3060". Null if there is none.
[[nodiscard]] const Specification* find_specification(std::string_view name,
                                                      const Specifications& known);

// Throws InputError, with a suggestion.
[[nodiscard]] Specification require_specification(std::string_view name,
                                                  const Specifications& known);

// The part of a machine that a benchmark uses.
struct HardwareInUse {
    int cores = 0;  // 0: all of one socket or GPU
    int sockets = 1;
    double clock = 0;         // 0: the highest that is stated for so many cores
    double vector_bytes = 0;  // of every load, where that is known
};

struct Ceiling {
    std::string key;  // a metric key, or vector_loads_per_second
    std::string unit;
    double value = 0;
    std::string arithmetic;  // "14 cores x 2.9 GHz (all cores, vector code) x 16 FLOP/cycle"
};

// Gives only the ceilings for which the specification states every factor.
[[nodiscard]] std::vector<Ceiling> ceilings_of(const Specification& specification,
                                               HardwareInUse usage = {});

}  // namespace daisyflow
