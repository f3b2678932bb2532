#include "validation/node_verdicts.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/hostlist.h"
#include "base/text.h"
#include "model/kernel_catalogue.h"

namespace daisyflow {
namespace {

// The most lines for one check. A slow node would otherwise get a line for each core.
constexpr std::size_t most_lines = 4;

Strings shortened_list(Strings lines, const std::string& check) {
    if (lines.size() <= most_lines) return lines;
    const std::size_t rest = lines.size() - most_lines + 1;
    lines.resize(most_lines - 1);
    lines.push_back(fmt::format("and {} more in {}", rest, check));
    return lines;
}

class VerdictBuilder {
public:
    VerdictBuilder(const Plan& plan, const std::vector<CaseEvidence>& evidence_by_case,
                   const std::map<std::string, std::string>& absent)
        : plan_(plan), evidence_by_case_(evidence_by_case), absent_(absent) {}

    NodeVerdict verdict_on(const std::string& node, const EvidenceTable& evidence_table) {
        NodeVerdict verdict{node};
        bool was_measured = false;
        Strings unfinished;
        for (std::size_t i = 0; i < evidence_table.checks.size(); ++i) {
            const EvidenceByNode& evidence_by_node = evidence_table.by_check[i];
            const CheckResult& check_result = verdict.marks.emplace_back(
                result_of(node, evidence_table.checks[i], evidence_by_node));
            was_measured = was_measured || evidence_by_node.at(node).measured > 0;
            add_all_new(verdict.warnings, check_result.warnings);
            if (check_result.fitness == NodeStatus::failed)
                add_all_new(verdict.reasons, check_result.reasons);
            if (check_result.fitness == NodeStatus::untested &&
                evidence_by_node.at(node).is_applicable)
                add_all_new(unfinished, check_result.reasons);
        }
        if (!verdict.reasons.empty()) {
            verdict.fitness = NodeStatus::failed;
            add_all_new(verdict.warnings, unfinished);
        } else if (unfinished.empty() && was_measured) {
            verdict.fitness = NodeStatus::passed;
        } else {
            verdict.reasons =
                unfinished.empty() ? Strings{"every check was skipped on it"} : unfinished;
        }
        return verdict;
    }

    // A line that applies to all tested nodes does not list them.
    [[nodiscard]] Strings not_tested(std::size_t tested) const {
        Strings lines;
        for (const auto& [line, nodes] : not_tested_)
            lines.push_back(nodes.size() >= tested
                                ? line
                                : fmt::format("{} (on {})", line, format_hostlist(nodes)));
        return lines;
    }

private:
    CheckResult result_of(const std::string& node, const std::string& check,
                          const EvidenceByNode& evidence_by_node) {
        const CheckEvidence& check_evidence = evidence_by_node.at(node);
        CheckResult check_result;
        for (const std::size_t index : check_evidence.cases)
            add_case(evidence_by_case_[index], node, check, check_result);
        Strings refuted;
        const std::string how_often =
            check_evidence.measured == 2
                ? ", but only in one of two measurements"
                : fmt::format(", but not in all of {} measurements", check_evidence.measured);
        for (const auto& [index, fault] : check_evidence.refuted) {
            const std::string partner = partner_in(plan_, index, node);
            if (!partner.empty() && !evidence_by_node.at(partner).is_cleared()) continue;
            refuted.push_back(partner.empty()
                                  ? fault + how_often
                                  : fmt::format("{}, but only with {}", fault, partner));
        }
        add_all_new(check_result.warnings, shortened_list(std::move(refuted), check));
        if (check_evidence.is_cleared()) {
            for (const std::size_t index : check_evidence.cases)
                add_all_new(check_result.reasons, evidence_by_case_[index].missing_evidence);
            if (check_result.reasons.empty()) check_result.fitness = NodeStatus::passed;
        } else if (check_evidence.measured == 0) {
            check_result.reasons = {why_unmeasured(node, check_evidence)};
        } else if (check_evidence.faults.empty()) {
            check_result.reasons = shortened_list(check_evidence.doubts, check);
            if (evidence_by_case_[check_evidence.cases.back()].state !=
                CaseEvidence::State::measured)
                check_result.reasons.push_back("it could not be measured again: " +
                                               why_unmeasured(node, check_evidence));
        } else if (check_evidence.measured == 1 && !check_evidence.has_conclusive_fault) {
            check_result.reasons = {
                fmt::format("it is suspect, and could not be measured again: {}; {}",
                            check_evidence.faults.front(), why_unmeasured(node, check_evidence))};
        } else {
            check_result.fitness = NodeStatus::failed;
            // Each fault in an inventory needs a repair of its own, so all are listed.
            const bool is_inventory =
                kernel_kind(plan_.benchmark_of(plan_.cases[check_evidence.cases[0]]).kernel)
                    .is_inventory;
            check_result.reasons =
                is_inventory ? check_evidence.faults : shortened_list(check_evidence.faults, check);
            for (auto& reason : check_result.reasons)
                reason += describe_partners(node, evidence_by_node);
        }
        return check_result;
    }

    void add_case(const CaseEvidence& case_evidence, const std::string& node,
                  const std::string& check, CheckResult& check_result) {
        add_all_new(check_result.warnings, case_evidence.warnings);
        if (case_evidence.against_peers)
            check_result.against_peers =
                std::max(check_result.against_peers, case_evidence.against_peers);
        if (case_evidence.share_of_peak)
            check_result.share_of_peak =
                std::max(check_result.share_of_peak, case_evidence.share_of_peak);
        if (case_evidence.state == CaseEvidence::State::not_applicable)
            note_not_tested(check + ": " + case_evidence.reason, node);
        for (const auto& line : case_evidence.not_tested) note_not_tested(line, node);
    }

    void note_not_tested(const std::string& line, const std::string& node) {
        const auto [place, is_new] = places_.try_emplace(line, not_tested_.size());
        if (is_new) not_tested_.emplace_back(line, Strings());
        Strings& nodes = not_tested_[place->second].second;
        if (nodes.empty() || nodes.back() != node) nodes.push_back(node);
    }

    [[nodiscard]] std::string why_unmeasured(const std::string& node,
                                             const CheckEvidence& check_evidence) const {
        if (const auto found = absent_.find(node); found != absent_.end()) return found->second;
        const std::string& reason = evidence_by_case_[check_evidence.cases.back()].reason;
        return reason.empty() ? "the run ended first" : reason;
    }

    [[nodiscard]] std::string describe_partners(const std::string& node,
                                                const EvidenceByNode& evidence_by_node) const {
        Strings partners;
        for (const std::size_t index : evidence_by_node.at(node).cases) {
            const std::string partner = partner_in(plan_, index, node);
            if (!partner.empty() && evidence_by_case_[index].has_faults())
                add_new(partners, partner);
        }
        if (partners.empty()) return "";
        return fmt::format(", with {}{}", join(partners, " and with "),
                           has_healthy_partner(plan_, evidence_by_case_, evidence_by_node, node)
                               ? ""
                               : "; no sound node was there to tell which end is at fault");
    }

    const Plan& plan_;
    const std::vector<CaseEvidence>& evidence_by_case_;
    const std::map<std::string, std::string>& absent_;
    Named<Strings> not_tested_;  // what was not tested, and on which nodes
    std::map<std::string, std::size_t> places_;
};

}  // namespace

ValidationResult judge_nodes(const Plan& plan, const std::vector<CaseEvidence>& evidence_by_case,
                             const EvidenceTable& evidence_table,
                             const std::map<std::string, std::string>& absent) {
    VerdictBuilder builder(plan, evidence_by_case, absent);
    ValidationResult result{evidence_table.checks};
    std::size_t tested = 0;
    for (const ClusterNode& node : plan.targets.at(0).pinned) {
        result.nodes.push_back(builder.verdict_on(node.name, evidence_table));
        tested += result.nodes.back().fitness == NodeStatus::untested ? 0 : 1;
    }
    std::ranges::stable_sort(result.nodes, {}, &NodeVerdict::fitness);
    result.not_tested = builder.not_tested(tested);
    return result;
}

}  // namespace daisyflow
