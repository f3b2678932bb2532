// Examining the units of this node.
#pragma once

#include <string_view>

#include "kernels/numerics/matrix_unit_analysis.h"

namespace daisyflow::numerics {

// `device` is "cpu", "cuda", "cuda:N", "cuda:all", or empty for all there are.
[[nodiscard]] NodeAnalysis analyse_node(std::string_view device, std::uint64_t products);

}  // namespace daisyflow::numerics
