// Gives each node its verdict, once the validation has nothing left to measure.
#pragma once

#include <map>
#include <string>

#include "model/validation_result.h"
#include "validation/node_check_evidence.h"

namespace daisyflow {

// `absent` has the reason for each node that was unavailable. The caller adds Slurm's states and
// the advice.
[[nodiscard]] ValidationResult judge_nodes(const Plan& plan,
                                           const std::vector<CaseEvidence>& evidence_by_case,
                                           const EvidenceTable& evidence_table,
                                           const std::map<std::string, std::string>& absent);

}  // namespace daisyflow
