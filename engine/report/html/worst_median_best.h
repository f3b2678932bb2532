// Chooses which of many nodes' figures a table or a chart shows.
#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <vector>

#include "model/metric_catalogue.h"

namespace daisyflow::html {

struct RankedValue {
    std::size_t index = 0;
    std::string rank;  // "worst of 1000"
};

// Returns the worst, the median and the best of three or more values. If neither direction is
// better, the lowest comes first.
[[nodiscard]] std::array<RankedValue, 3> representatives(const std::vector<double>& values,
                                                         Better better);

}  // namespace daisyflow::html
