// The evaluator of an ordinary run, which compares its figures with the workflow's history.
#pragma once

#include "state/evaluator.h"

namespace daisyflow {

[[nodiscard]] const Evaluator& regression_evaluator();

}  // namespace daisyflow
