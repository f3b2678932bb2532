// What follows from a unit's arithmetic for those who use it. The model only says where to look:
// each answer is seen on the unit itself.
#pragma once

#include <optional>

#include "kernels/numerics/matrix_unit_model.h"

namespace daisyflow::numerics {

// Whether two halves of a last place make a whole one, wherever they stand in a block.
[[nodiscard]] bool extra_bits_survive(Unit& unit, const Model& model);

// Whether shuffling the products of a block changes a result; at width 1, those of two blocks.
[[nodiscard]] bool order_matters(Unit& unit, const Model& model);

// No term of `greater` is less than the same term of `lesser`, one is more, and its sum is less.
struct CounterExample {
    Observation lesser;
    Observation greater;
};

[[nodiscard]] std::optional<CounterExample> find_monotonicity_violation(Unit& unit,
                                                                        const Model& model);

}  // namespace daisyflow::numerics
