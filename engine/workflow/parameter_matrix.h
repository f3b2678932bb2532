// A matrix of parameters and its combinations. `include` and `exclude` work as in GitHub Actions.
#pragma once

#include <cstddef>
#include <vector>

#include "base/named_values.h"
#include "yaml/diagnostics.h"

namespace daisyflow {

// Of a whole workflow, before `exclude`. A run may have fewer cases: see run_size.h.
inline constexpr std::size_t max_combinations = 1'000'000;

struct Matrix {
    Named<Strings> axes;
    std::vector<Pairs> exclude;
    std::vector<Pairs> include;
    Position position;

    // Of the axes, and of what `include` adds.
    [[nodiscard]] Strings names() const;

    // The axes' product before anything is excluded, and the included rows that are sure to be
    // new. A double, because it is asked for in order to refuse what would overflow.
    [[nodiscard]] double size() const;

    // The last axis varies fastest. Excluded rows go first; then each included row extends every
    // combination whose axes it agrees with, or else becomes one. An empty matrix has one, empty.
    [[nodiscard]] std::vector<Pairs> combinations(std::size_t most = max_combinations) const;

    // The bytes of a combination's names and values, on average or more.
    [[nodiscard]] double text_bytes() const;
};

// Whether `combination` has every one of `part`'s values.
[[nodiscard]] bool has_values(const Pairs& combination, const Pairs& part);

}  // namespace daisyflow
