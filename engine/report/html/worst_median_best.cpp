#include "report/html/worst_median_best.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

namespace daisyflow::html {

std::array<RankedValue, 3> representatives(const std::vector<double>& values, Better better) {
    std::vector<std::size_t> order(values.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(
        order, {}, [&](std::size_t i) { return better == Better::lower ? -values[i] : values[i]; });
    const auto chosen = [&](std::size_t place, const char* rank) {
        return RankedValue{order.at(place), fmt::format("{} of {}", rank, values.size())};
    };
    const bool is_known = better != Better::unknown;
    return {chosen(0, is_known ? "worst" : "lowest"), chosen(values.size() / 2, "median"),
            chosen(values.size() - 1, is_known ? "best" : "highest")};
}

}  // namespace daisyflow::html
