// Finding a unit's model from its answers alone.
//
// The order of the terms and the treatment of subnormals are read off directly. Extra bits, the
// roundings and normalisation hide each other, so that no one answer shows any of them; there the
// answers to aimed questions rule out candidates, and the plainest that is left is taken.
#pragma once

#include "kernels/numerics/matrix_unit_model.h"

namespace daisyflow::numerics {

// If no model gives the unit's answers, one that comes close: only the proof tells.
[[nodiscard]] Model probe(Unit& unit);

}  // namespace daisyflow::numerics
