// Plans the cases that a validation must measure again before it gives its verdicts.
#pragma once

#include <map>
#include <string>

#include "model/run_records.h"
#include "validation/node_check_evidence.h"

namespace daisyflow {

// A suspect node gets the same case again, or another partner in a pair check. So does a node whose
// partner is unavailable. The round is empty once all is settled. `absent` nodes get no cases.
[[nodiscard]] Round plan_retests(const Plan& plan,
                                 const std::vector<CaseEvidence>& evidence_by_case,
                                 const EvidenceTable& evidence_table,
                                 const std::map<std::string, std::string>& absent);

}  // namespace daisyflow
