#include "validation/evaluate_and_drain.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/exception_message.h"
#include "base/hostlist.h"
#include "store/history_files.h"
#include "validation/common_failure_causes.h"
#include "validation/drain_limit.h"
#include "validation/node_verdicts.h"
#include "validation/retests.h"
#include "validation/scontrol_advice.h"

namespace daisyflow {
namespace {

// All of each history is read, since the reference is its oldest passes.
PeerHistory earlier_passes_of(const Plan& plan, Strings& warnings) {
    std::vector<History> histories;
    try {
        for (const HistoryKey& lineage : list_history_keys("")) {
            if (lineage.project != plan.lineage.project) continue;
            History history = read_history(lineage, {.before = plan.run}, warnings);
            if (is_relevant_history(history, plan)) histories.push_back(std::move(history));
        }
    } catch (const std::runtime_error& error) {
        warnings.push_back(fmt::format("earlier passes were left out: {}", message_of(error)));
    }
    return PeerHistory(histories);
}

// The report is made again after a late record or a `resume`, and an admin may have resumed a node
// by then.
std::set<std::string> drained_before(const RunDirectory& directory, const RunRecords& records) {
    std::set<std::string> names;
    for (std::size_t round = 0; round <= records.resumptions.size(); ++round) {
        const ValidationResult then = directory.read_drains(round).value_or(ValidationResult());
        for (const NodeVerdict& node : then.nodes) {
            if (node.was_drained) names.insert(node.name);
        }
    }
    return names;
}

void drain_failed(Report& report, const RunDirectory& directory, const RunRecords& records,
                  Dispatcher& dispatcher) {
    const std::set<std::string> done = drained_before(directory, records);
    const Plan& plan = *report.plan;
    std::vector<const NodeVerdict*> failed;
    for (NodeVerdict& node : report.nodes->nodes) {
        node.was_drained = done.contains(node.name);
        if (node.fitness == NodeStatus::failed && !node.was_drained) failed.push_back(&node);
    }
    if (failed.empty()) return;
    const Cluster cluster = dispatcher.describe();
    // It may have been removed since.
    const ClusterPartition at_first{.nodes = plan.targets.at(0).pinned};
    const ClusterPartition* partition = cluster.find(plan.targets[0].name);
    const auto spared = nodes_not_to_drain(failed, common_causes_in(report).without_own_fault,
                                           partition != nullptr ? *partition : at_first,
                                           plan.validation->drain_at_most);
    std::vector<NodeVerdict*> nodes;
    Pairs reasons;
    for (NodeVerdict& node : report.nodes->nodes) {
        if (const auto why = spared.find(node.name); why != spared.end()) {
            node.drain_note = why->second;
        } else if (node.fitness == NodeStatus::failed && !node.was_drained) {
            nodes.push_back(&node);
            reasons.emplace_back(node.name, drain_reason(plan, node));
        }
    }
    if (nodes.empty()) return;
    const std::vector<DrainResult> answers = dispatcher.drain(reasons);
    for (std::size_t i = 0; i < nodes.size(); ++i) {
        const DrainResult& answer = answers.at(i);
        nodes[i]->was_drained = answer.answer == DrainResult::Answer::drained;
        nodes[i]->drain_note = answer.answer == DrainResult::Answer::kept_reason
                                   ? "it keeps the reason that it has: " + answer.message
                                   : answer.message;
    }
    directory.record_drains(records.resumptions.size(), *report.nodes);
}

void warn_of_reachable(NodeStatus fitness, const ValidationResult& evaluation, Strings& warnings) {
    Strings names;
    for (const NodeVerdict& node : evaluation.nodes) {
        if (node.fitness == fitness && node.is_reachable) names.push_back(node.name);
    }
    if (names.empty()) return;
    warnings.push_back(fmt::format("users' jobs can reach {} {} node{}: {}",
                                   names.size() == 1 ? "this" : "these", name_of(fitness),
                                   names.size() == 1 ? "" : "s", format_hostlist(names)));
}

}  // namespace

std::optional<Round> evaluate_validation(Report& report, const RunState& run_state) {
    const Plan& plan = *report.plan;
    report.evaluation = Evaluation{MetricChanges(plan.cases.size())};
    Strings breakdowns;
    for (const WorkState& work_state : run_state.cases)
        breakdowns.push_back(work_state.task_failure);
    const std::vector<CaseEvidence> evidence_by_case =
        case_evidence_of(report, breakdowns, earlier_passes_of(plan, report.evaluation->warnings));
    const EvidenceTable evidence_table = evidence_table_of(plan, evidence_by_case);
    report.nodes = judge_nodes(plan, evidence_by_case, evidence_table, run_state.absent);
    report.nodes->common_causes = common_causes_in(report).sentences;
    report.tally.nodes = {};
    for (const NodeVerdict& node : report.nodes->nodes)
        ++report.tally.nodes.at(static_cast<std::size_t>(node.fitness));
    Round more = plan_retests(plan, evidence_by_case, evidence_table, run_state.absent);
    return more.new_cases.empty() ? std::nullopt : std::optional(std::move(more));
}

void act_on_verdicts(Report& report, const RunDirectory& directory, const RunRecords& records,
                     Dispatcher& dispatcher) {
    const Plan& plan = *report.plan;
    ValidationResult& evaluation = *report.nodes;
    if (plan.validation->drains && !records.is_cancelled())
        drain_failed(report, directory, records, dispatcher);
    const Cluster cluster = dispatcher.describe();
    if (const ClusterPartition* partition =
            plan.local ? nullptr : cluster.find(plan.targets.at(0).name)) {
        const auto open = nodes_open_to_users(cluster);
        for (NodeVerdict& node : evaluation.nodes) {
            const auto now = std::ranges::find(partition->nodes, node.name, &ClusterNode::name);
            if (now == partition->nodes.end()) continue;
            node.state = now->describe_state();
            node.is_reachable = open.contains(node.name);
            if (now->usable && std::exchange(node.was_drained, false) &&
                node.fitness == NodeStatus::failed)
                node.drain_note = "this run has drained it once, and it was resumed since";
        }
        evaluation.advice = advice_on(plan, evaluation, cluster);
    }
    warn_of_reachable(NodeStatus::failed, evaluation, report.evaluation->warnings);
    warn_of_reachable(NodeStatus::untested, evaluation, report.evaluation->warnings);
    report.evaluation->nodes = evaluation;
}

}  // namespace daisyflow
