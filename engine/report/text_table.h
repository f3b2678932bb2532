// Aligned columns for a terminal.
#pragma once

#include <string>
#include <vector>

#include "base/named_values.h"

namespace daisyflow {

// Cells are made printable and kept to one line. `alignment` has an 'r' for each column that is
// aligned to the right.
[[nodiscard]] std::string format_table(std::vector<Strings> rows,
                                       const std::string& alignment = "");

}  // namespace daisyflow
