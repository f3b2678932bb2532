// Tests a unit for properties that matter to its users. The model only chooses the inputs; each
// property is observed on the unit itself.
#pragma once

#include <optional>

#include "kernels/numerics/matrix_unit_model.h"

namespace daisyflow::numerics {

// Whether two terms of half an ulp add up to one ulp, wherever they are in a block.
[[nodiscard]] bool extra_bits_survive(Unit& unit, const Model& model);

// Whether shuffling the products of a block changes a result; at width 1, those of two blocks.
[[nodiscard]] bool order_matters(Unit& unit, const Model& model);

// Each term of `greater` is at least that of `lesser` and one is larger, yet its sum is smaller.
struct CounterExample {
    Observation lesser;
    Observation greater;
};

[[nodiscard]] std::optional<CounterExample> find_monotonicity_violation(Unit& unit,
                                                                        const Model& model);

}  // namespace daisyflow::numerics
