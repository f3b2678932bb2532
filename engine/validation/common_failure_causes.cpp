#include "validation/common_failure_causes.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/text.h"
#include "validation/comparable_figures.h"
#include "validation/peer_history_entry.h"

namespace daisyflow {
namespace {

constexpr std::size_t widest_quotation = 200;

// Strips what differs between nodes with the same fault: the partners, and every quantity with its
// unit. An exit status stays.
std::string kind_of(const std::string& reason) {
    Strings kept;
    bool follows_a_number = false;
    for (const auto& word : split(reason.substr(0, reason.find(", with ")), " ")) {
        const bool is_number = word.find_first_of("0123456789") != std::string::npos &&
                               !kept.empty() && kept.back() != "status";
        if (!is_number && !follows_a_number) kept.push_back(word);
        follows_a_number = is_number;
    }
    return join(kept, " ");
}

struct SharedFault {
    std::string reason;  // of the first node
    Strings nodes;
};

// The faults of one check, by kind_of(). A difference from the peers is never shared, and has the
// empty kind.
std::map<std::string, SharedFault> faults_in(const ValidationResult& validation,
                                             std::size_t check) {
    std::map<std::string, SharedFault> faults;
    for (const NodeVerdict& node : validation.nodes) {
        if (node.marks.at(check).fitness != NodeStatus::failed) continue;
        for (const auto& reason : node.marks[check].reasons) {
            const bool counts_the_rest = reason.starts_with("and ");
            if (counts_the_rest) continue;
            SharedFault& fault = faults[is_peer_comparison_failure(reason) ? "" : kind_of(reason)];
            if (fault.nodes.empty()) fault.reason = reason;
            if (fault.nodes.empty() || fault.nodes.back() != node.name)
                fault.nodes.push_back(node.name);
        }
    }
    return faults;
}

// The last line that the check printed where it failed, if that is the same on all the nodes.
std::string common_last_line(const Report& report, const std::string& check, const Strings& nodes) {
    const std::set<std::string> concerned(nodes.begin(), nodes.end());
    std::set<std::string> lines;
    for (std::size_t i = 0; i < report.cases.size(); ++i) {
        const Result& result = report.cases[i];
        if (result.status == Status::passed || !concerned.contains(result.node) ||
            check_of(report.plan->cases[i].id) != check)
            continue;
        const Strings printed = split(result.tail, "\n");
        lines.insert(printed.empty() ? "" : printed.back());
    }
    return lines.size() == 1 ? *lines.begin() : "";
}

}  // namespace

CommonCauses common_causes_in(const Report& report) {
    const ValidationResult& validation = *report.nodes;
    const Strings failed = validation.names_with_status(NodeStatus::failed);
    CommonCauses causes{.without_own_fault = {failed.begin(), failed.end()}};
    for (std::size_t check = 0; check < validation.checks.size(); ++check) {
        const auto tested = static_cast<std::size_t>(
            std::ranges::count_if(validation.nodes, [&](const NodeVerdict& node) {
                return node.marks.at(check).fitness != NodeStatus::untested;
            }));
        for (const auto& [kind, fault] : faults_in(validation, check)) {
            const std::size_t count = fault.nodes.size();
            const bool is_shared = !kind.empty() && count > 1;
            const bool is_on_most = is_shared && 2 * count > tested;
            if (!is_on_most) {
                for (const auto& node : fault.nodes) causes.without_own_fault.erase(node);
                if (!is_shared || count < failed.size()) continue;
            }
            const std::string line =
                common_last_line(report, validation.checks[check], fault.nodes);
            causes.sentences.push_back(fmt::format(
                "{} of {} tested nodes fail alike, so look first at the check and at what they "
                "share: {}{}",
                count, tested, shortened(fault.reason, widest_quotation),
                line.empty() ? "" : "; each printed: " + shortened(line, widest_quotation)));
        }
    }
    return causes;
}

}  // namespace daisyflow
