// Infers a unit's model from its results alone.
//
// The order of the terms and the treatment of subnormals can be read directly from single results.
// Extra bits, the roundings and normalisation mask each other. For these, targeted inputs rule out
// candidate models, and the simplest that remains is taken.
#pragma once

#include "kernels/numerics/matrix_unit_model.h"

namespace daisyflow::numerics {

// If no model reproduces the unit's results, this gives a close one, which fails check_model().
[[nodiscard]] Model probe(Unit& unit);

}  // namespace daisyflow::numerics
