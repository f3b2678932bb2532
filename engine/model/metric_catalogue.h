// The catalogue of metric keys that a workflow can name.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/named_values.h"

namespace daisyflow {

enum class Better { unknown, lower, higher };

// Returns an empty string for `unknown`.
[[nodiscard]] inline std::string_view name_of(Better better) {
    if (better == Better::unknown) return "";
    return better == Better::higher ? "higher" : "lower";
}

struct MetricKey {
    std::string_view name;
    std::string_view unit;
    Better better;
    std::string_view meaning;

    // A derived key is one key divided by another.
    std::string_view numerator;
    std::string_view denominator;

    // Tells whether this is a rate for which the hardware has a ceiling.
    [[nodiscard]] bool has_peak() const {
        return unit.ends_with("/s") || unit.ends_with("/cycle") ||
               name == "operations_per_lane_and_clock";
    }
};

// Marks a key as counted on a CUDA device.
inline constexpr std::string_view cuda_prefix = "cuda:::";

[[nodiscard]] std::string_view without_device(std::string_view key);

[[nodiscard]] const std::vector<MetricKey>& metric_keys();

// Takes a canonical key, with or without the prefix, and returns null for any other. Every name
// with the prefix is a valid key; if it is not in the catalogue, the result has an empty `name`.
[[nodiscard]] const MetricKey* find_metric_key(std::string_view key);

// Resolves letter case and aliases: "CUDA:::Flop_FP64" is "cuda:::flop_dp". Empty if unknown.
[[nodiscard]] std::string canonical_metric_key(std::string_view spelling);

// The message for a key that is neither in the catalogue nor among the user's `own`.
[[nodiscard]] std::string unknown_metric_message(std::string_view spelling, Strings own = {});

}  // namespace daisyflow
