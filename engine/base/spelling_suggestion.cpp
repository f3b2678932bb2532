#include "base/spelling_suggestion.h"

#include <algorithm>
#include <vector>

#include "base/text.h"

namespace daisyflow {
namespace {

// Counts insertions, deletions, substitutions and swaps of neighbouring letters.
std::size_t edit_distance(std::string_view a, std::string_view b) {
    std::vector<std::vector<std::size_t>> cost(a.size() + 1,
                                               std::vector<std::size_t>(b.size() + 1));
    for (std::size_t i = 0; i <= a.size(); ++i) cost[i][0] = i;
    for (std::size_t j = 0; j <= b.size(); ++j) cost[0][j] = j;
    for (std::size_t i = 1; i <= a.size(); ++i) {
        for (std::size_t j = 1; j <= b.size(); ++j) {
            const std::size_t change = a[i - 1] == b[j - 1] ? 0 : 1;
            cost[i][j] =
                std::min({cost[i - 1][j] + 1, cost[i][j - 1] + 1, cost[i - 1][j - 1] + change});
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
                cost[i][j] = std::min(cost[i][j], cost[i - 2][j - 2] + 1);
            }
        }
    }
    return cost[a.size()][b.size()];
}

}  // namespace

std::string suggestion(std::string_view name, const Strings& known) {
    constexpr std::size_t longest_name = 64;
    constexpr std::size_t longest_list = 400;
    if (known.empty()) return "none is defined";
    const std::string wanted = lower_case(name.substr(0, longest_name));
    const std::string* closest = nullptr;
    std::size_t least = std::max<std::size_t>(1, wanted.size() / 3) + 1;
    for (const auto& candidate : known) {
        const auto distance = edit_distance(wanted, lower_case(candidate.substr(0, longest_name)));
        if (distance < least) {
            least = distance;
            closest = &candidate;
        }
    }
    if (closest != nullptr) return "did you mean '" + *closest + "'?";
    return "use one of: " + shortened(join(known, ", "), longest_list);
}

}  // namespace daisyflow
