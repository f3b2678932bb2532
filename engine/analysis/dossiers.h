// A validation's trials by node and check: what stands against each, and what to measure next.
#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <vector>

#include "analysis/trials.h"

namespace daisyflow {

// One node in one check.
struct Dossier {
    std::vector<std::size_t> cases;  // that it has a part in
    std::size_t measured = 0;        // of those
    bool is_applicable = true;
    bool is_damned = false;
    bool is_outdone = false;  // in every pair that was measured

    // The latest word on each thing that no trial has found sound, the worst first.
    Strings faults;
    Strings doubts;  // likewise, where that word is neither for the node nor against it

    // Faults of a case that another has not confirmed.
    std::vector<std::pair<std::size_t, std::string>> refuted;

    [[nodiscard]] bool is_cleared() const {
        return measured > 0 && faults.empty() && doubts.empty();
    }
};

using OfCheck = std::map<std::string, Dossier>;  // by node

struct Dossiers {
    Strings checks;
    std::vector<OfCheck> by_check;
};

[[nodiscard]] Dossiers dossiers_of(const Plan& plan, const std::vector<Trial>& trials);

// The other node of a pair; empty if the case has none.
[[nodiscard]] std::string partner_in(const Plan& plan, std::size_t index, const std::string& node);

// Whether a fault was seen beside a partner that is sound, so that it can only be this node's.
[[nodiscard]] bool has_sound_partner(const Plan& plan, const std::vector<Trial>& trials,
                                     const OfCheck& of_check, const std::string& node);

}  // namespace daisyflow
