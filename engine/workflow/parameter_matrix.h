// A matrix of parameters and its combinations. `include` and `exclude` work as in GitHub Actions.
#pragma once

#include <cstddef>
#include <vector>

#include "base/named_values.h"
#include "yaml/diagnostics.h"

namespace daisyflow {

// The limit for a whole workflow, before `exclude`. run_size_limits.h has a lower one for a run.
inline constexpr std::size_t max_combinations = 1'000'000;

struct Matrix {
    Named<Strings> axes;
    std::vector<Pairs> exclude;
    std::vector<Pairs> include;
    Position position;

    // Returns the names of the axes and of the parameters that `include` adds.
    [[nodiscard]] Strings names() const;

    // Counts the combinations before `exclude`, plus the included rows that are certainly new. It
    // is a double so that a matrix that would overflow an integer can be refused.
    [[nodiscard]] double size() const;

    // The last axis varies fastest. Excluded rows are removed first. Each included row then extends
    // every combination whose axes it matches, or else becomes a new one. An empty matrix has one
    // empty combination.
    [[nodiscard]] std::vector<Pairs> combinations(std::size_t most = max_combinations) const;

    // An upper estimate of the average bytes in a combination's names and values.
    [[nodiscard]] double text_bytes() const;
};

// Whether `combination` has every one of `part`'s values.
[[nodiscard]] bool has_values(const Pairs& combination, const Pairs& part);

}  // namespace daisyflow
