// Each case of a validation as evidence on the nodes that it ran on.
#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/run_report.h"
#include "validation/peer_history.h"

namespace daisyflow {

struct Evidence {
    Strings faults;       // none: it was looked at, and is sound
    double severity = 1;  // the worst is told first

    // The faults are not shown, nor ruled out. The node is measured again, and is untested for this
    // reason if that settles nothing.
    std::string doubt;
};

struct CaseEvidence {
    enum class State {
        measured,
        not_applicable,  // the node lacks what it would test
        unfinished,      // through no known fault of the node's
    };
    State state = State::unfinished;
    std::string reason;  // unless it was measured

    // By what was looked at. Another trial refutes a fault only by finding the same thing sound.
    std::map<std::string, Evidence> evidence;

    // A wrong result, or a lone node that broke down at every try: no second look undoes that.
    bool has_conclusive_fault = false;

    // A pair that is far behind the best. Each slow node slows a sound one, so the median may be
    // among the slow until these are paired anew.
    bool is_far_behind = false;

    // As the peer of a doubtful node, in a fleet so small that each one's noise counts.
    bool is_retested_as_peer = false;

    Strings missing_evidence;  // why it cannot pass its nodes, though it shows no fault
    Strings warnings;
    Strings not_tested;
    std::optional<double> against_peers;
    std::optional<double> share_of_peak;

    [[nodiscard]] bool has_faults() const {
        return std::ranges::any_of(evidence,
                                   [](const auto& entry) { return !entry.second.faults.empty(); });
    }
};

// By case. `breakdowns` has, likewise, how a task last broke while the case was under way.
[[nodiscard]] std::vector<CaseEvidence> case_evidence_of(const Report& report,
                                                         const Strings& breakdowns,
                                                         const PeerHistory& earlier);

}  // namespace daisyflow
