// From the dossiers of a validation that has nothing left to measure to a verdict on each node.
#pragma once

#include <map>
#include <string>

#include "model/validation_result.h"
#include "validation/node_check_evidence.h"

namespace daisyflow {

// `absent` says what became of the nodes that were given up. Slurm's states and the advice are left
// to the caller.
[[nodiscard]] ValidationResult judge_nodes(const Plan& plan,
                                           const std::vector<CaseEvidence>& evidence_by_case,
                                           const EvidenceTable& evidence_table,
                                           const std::map<std::string, std::string>& absent);

}  // namespace daisyflow
