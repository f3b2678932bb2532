// Chooses the evaluator for a run.
#pragma once

#include "state/evaluator.h"

namespace daisyflow {

[[nodiscard]] const Evaluator& evaluator_for(const Plan& plan);

}  // namespace daisyflow
