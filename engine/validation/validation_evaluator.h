// The evaluator of a validation, which gives each node a verdict.
#pragma once

#include "state/evaluator.h"

namespace daisyflow {

[[nodiscard]] const Evaluator& validation_evaluator();

}  // namespace daisyflow
