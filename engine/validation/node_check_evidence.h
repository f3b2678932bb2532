// A validation's trials by node and check: what stands against each, and what to measure next.
#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <vector>

#include "validation/case_evidence.h"

namespace daisyflow {

// One node in one check.
struct CheckEvidence {
    std::vector<std::size_t> cases;  // that it has a part in
    std::size_t measured = 0;        // of those
    bool is_applicable = true;
    bool has_conclusive_fault = false;
    bool is_far_behind = false;  // in every pair that was measured

    // The latest word on each thing that no trial has found sound, the worst first.
    Strings faults;
    Strings doubts;  // likewise, where that word is neither for the node nor against it

    // Faults of a case that another has not confirmed.
    std::vector<std::pair<std::size_t, std::string>> refuted;

    [[nodiscard]] bool is_cleared() const {
        return measured > 0 && faults.empty() && doubts.empty();
    }
};

using EvidenceByNode = std::map<std::string, CheckEvidence>;  // by node

struct EvidenceTable {
    Strings checks;
    std::vector<EvidenceByNode> by_check;
};

[[nodiscard]] EvidenceTable evidence_table_of(const Plan& plan,
                                              const std::vector<CaseEvidence>& evidence_by_case);

// The other node of a pair; empty if the case has none.
[[nodiscard]] std::string partner_in(const Plan& plan, std::size_t index, const std::string& node);

// Whether a fault was seen beside a partner that is sound, so that it can only be this node's.
[[nodiscard]] bool has_healthy_partner(const Plan& plan,
                                       const std::vector<CaseEvidence>& evidence_by_case,
                                       const EvidenceByNode& evidence_by_node,
                                       const std::string& node);

}  // namespace daisyflow
