// Matches the cases of two runs, even if the workflow spells their ids differently.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/run_plan.h"

namespace daisyflow {

// Turns "1e3" into "1000" and "1KiB" into "1024". Anything but a number or quantity is unchanged.
[[nodiscard]] std::string normalised_value(std::string_view value);

// Sorts the id's parameters by name. The place after "@" may be left out.
[[nodiscard]] std::string sorted_id(std::string_view id);

// Like sorted_id, but also normalises the values. A script may treat 3.1 and 3.10 differently, so
// measurement_digest tells those apart.
[[nodiscard]] std::string normalised_id(std::string_view id);

// Returns, for each case of `plan`, its index in `other`.
[[nodiscard]] std::vector<std::optional<std::size_t>> same_cases(const Plan& plan,
                                                                 const Plan& other);

}  // namespace daisyflow
