// Generates candidate models, and chooses among them by a unit's results.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "kernels/numerics/matrix_unit_model.h"

namespace daisyflow::numerics {

inline constexpr int fewest_extra_bits = -16;
inline constexpr int most_extra_bits = 16;

// There are many candidates, so they are visited one at a time, the simplest first.
using ModelVisitor = std::function<void(const Model&)>;
using Candidates = std::function<void(const ModelVisitor&)>;

// Extra bits, both roundings, and a result that has all its bits or only `result_bits`.
void vary_sums(Model model, int result_bits, const ModelVisitor& visit);

// How a product is rounded, and what it is aligned by.
void vary_products(Model model, const ModelVisitor& visit);

// The least exponent, overflow and the sign of zero.
void vary_limits(Model model, const ModelVisitor& visit);

class ObservationSet {
public:
    enum class Zeros { signed_apart, alike };

    ObservationSet(std::vector<Observation> observations, Zeros zeros);

    // Stops counting once there are more than `limit`. What refuted a model is tried first on the
    // next, so that most are refuted by a single observation.
    [[nodiscard]] std::size_t mismatches(const Model& model, std::size_t limit = SIZE_MAX,
                                         std::size_t among_first = SIZE_MAX);
    [[nodiscard]] bool fits(const Model& model) { return mismatches(model, 0) == 0; }

    // The most fraction bits that any result has.
    [[nodiscard]] int result_bits() const;

private:
    std::vector<Observation> observations_;
    std::vector<std::size_t> order_;
    Zeros zeros_;
};

// The few models with the fewest mismatches, best first. The search is not exhaustive: most models
// are tested only on the observations that most recently refuted another.
[[nodiscard]] std::vector<Model> closest(const Candidates& candidates,
                                         ObservationSet& observation_set);

}  // namespace daisyflow::numerics
