// Combines the evidence of a validation's cases for each node and check.
#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <vector>

#include "validation/case_evidence.h"

namespace daisyflow {

// The evidence about one node in one check.
struct CheckEvidence {
    std::vector<std::size_t> cases;  // the indices of the cases that the node takes part in
    std::size_t measured = 0;        // how many of those cases were measured
    bool is_applicable = true;
    bool has_conclusive_fault = false;
    bool is_far_behind = false;           // in every pair that was measured
    bool is_behind_peer_history = false;  // its worst fault is against the earlier passes

    // The latest fault of each subject that no case has found sound, the most severe first.
    Strings faults;
    Strings doubts;  // the same for faults that are neither confirmed nor ruled out

    // Faults that another case has refuted, each with the index of the case that had it.
    std::vector<std::pair<std::size_t, std::string>> refuted;

    [[nodiscard]] bool is_cleared() const {
        return measured > 0 && faults.empty() && doubts.empty();
    }
};

using EvidenceByNode = std::map<std::string, CheckEvidence>;

struct EvidenceTable {
    Strings checks;
    std::vector<EvidenceByNode> by_check;
};

[[nodiscard]] EvidenceTable evidence_table_of(const Plan& plan,
                                              const std::vector<CaseEvidence>& evidence_by_case);

// The other node of a pair; empty if the case has none.
[[nodiscard]] std::string partner_in(const Plan& plan, std::size_t index, const std::string& node);

// Whether the node was measured with a sound partner, so that a fault can only be its own.
[[nodiscard]] bool has_healthy_partner(const Plan& plan,
                                       const std::vector<CaseEvidence>& evidence_by_case,
                                       const EvidenceByNode& evidence_by_node,
                                       const std::string& node);

}  // namespace daisyflow
