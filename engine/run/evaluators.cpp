#include "run/evaluators.h"

#include "regression/regression_evaluator.h"
#include "validation/validation_evaluator.h"

namespace daisyflow {

const Evaluator& evaluator_for(const Plan& plan) {
    return plan.validation ? validation_evaluator() : regression_evaluator();
}

}  // namespace daisyflow
