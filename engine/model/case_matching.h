// Which cases of two runs are the same. A case's id follows the workflow's spelling, which may be
// tidied between the runs.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/run_plan.h"

namespace daisyflow {

// "1000" of "1e3", and "1024" of "1KiB". What is no number or quantity stays as it is.
[[nodiscard]] std::string normalised_value(std::string_view value);

// The id with its parameters in the order of their names. The place after "@" may be left out.
[[nodiscard]] std::string sorted_id(std::string_view id);

// The same, with plain values. To a script 3.1 and 3.10 differ: measurement_digest tells those
// apart.
[[nodiscard]] std::string normalised_id(std::string_view id);

// For each case of `plan`, its index in `other`.
[[nodiscard]] std::vector<std::optional<std::size_t>> same_cases(const Plan& plan,
                                                                 const Plan& other);

}  // namespace daisyflow
