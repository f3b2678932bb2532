// Gives each node its verdict, once the validation has nothing left to measure.
#pragma once

#include "model/validation_result.h"
#include "validation/node_check_evidence.h"

namespace daisyflow {

// The caller adds Slurm's states and the advice.
[[nodiscard]] ValidationResult judge_nodes(const Plan& plan, const EvidenceTable& table);

}  // namespace daisyflow
