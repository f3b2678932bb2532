#include "run/validation.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "analysis/common_causes.h"
#include "analysis/node_verdicts.h"
#include "analysis/second_looks.h"
#include "base/error_message.h"
#include "base/hostlist.h"
#include "run/advice.h"
#include "run/drain_limit.h"
#include "store/history.h"

namespace daisyflow {
namespace {

// All of each history is read, since the reference is its oldest passes.
EarlierPasses earlier_passes_of(const Plan& plan, Strings& warnings) {
    std::vector<History> histories;
    try {
        for (const Lineage& lineage : list_lineages("")) {
            if (lineage.project != plan.lineage.project) continue;
            History history = read_history(lineage, {.before = plan.run}, warnings);
            if (concerns(history, plan)) histories.push_back(std::move(history));
        }
    } catch (const std::runtime_error& error) {
        warnings.push_back(fmt::format("earlier passes were left out: {}", message_of(error)));
    }
    return EarlierPasses(histories);
}

// The report is made again after a late record or a `resume`, and an admin may have resumed a node
// by then.
std::set<std::string> drained_before(const RunDirectory& directory, const Facts& facts) {
    std::set<std::string> names;
    for (std::size_t round = 0; round <= facts.resumptions.size(); ++round) {
        const NodeJudgement then = directory.read_drains(round).value_or(NodeJudgement());
        for (const NodeVerdict& node : then.nodes) {
            if (node.was_drained) names.insert(node.name);
        }
    }
    return names;
}

void drain_failed(Report& report, const RunDirectory& directory, const Facts& facts,
                  Dispatcher& dispatcher) {
    const std::set<std::string> done = drained_before(directory, facts);
    const Plan& plan = *report.plan;
    std::vector<const NodeVerdict*> failed;
    for (NodeVerdict& node : report.nodes->nodes) {
        node.was_drained = done.contains(node.name);
        if (node.fitness == Fitness::failed && !node.was_drained) failed.push_back(&node);
    }
    if (failed.empty()) return;
    const Cluster cluster = dispatcher.describe();
    // It may have been removed since.
    const ClusterPartition at_first{.nodes = plan.targets.at(0).pinned};
    const ClusterPartition* partition = cluster.find(plan.targets[0].name);
    const auto spared = spared_from_draining(failed, common_causes_in(report).without_own_fault,
                                             partition != nullptr ? *partition : at_first,
                                             plan.validation->drain_at_most);
    std::vector<NodeVerdict*> nodes;
    Pairs reasons;
    for (NodeVerdict& node : report.nodes->nodes) {
        if (const auto why = spared.find(node.name); why != spared.end()) {
            node.drain_note = why->second;
        } else if (node.fitness == Fitness::failed && !node.was_drained) {
            nodes.push_back(&node);
            reasons.emplace_back(node.name, drain_reason(plan, node));
        }
    }
    if (nodes.empty()) return;
    const std::vector<Drainage> answers = dispatcher.drain(reasons);
    for (std::size_t i = 0; i < nodes.size(); ++i) {
        const Drainage& answer = answers.at(i);
        nodes[i]->was_drained = answer.answer == Drainage::Answer::drained;
        nodes[i]->drain_note = answer.answer == Drainage::Answer::kept_reason
                                   ? "it keeps the reason that it has: " + answer.message
                                   : answer.message;
    }
    directory.record_drains(facts.resumptions.size(), *report.nodes);
}

void warn_of_reachable(Fitness fitness, const NodeJudgement& judgement, Strings& warnings) {
    Strings names;
    for (const NodeVerdict& node : judgement.nodes) {
        if (node.fitness == fitness && node.is_reachable) names.push_back(node.name);
    }
    if (names.empty()) return;
    warnings.push_back(fmt::format("users' jobs can reach {} {} node{}: {}",
                                   names.size() == 1 ? "this" : "these", name_of(fitness),
                                   names.size() == 1 ? "" : "s", format_hostlist(names)));
}

}  // namespace

std::optional<Resumption> judge_validation(Report& report, const Survey& survey) {
    const Plan& plan = *report.plan;
    report.judgement = Judgement{Assessments(plan.cases.size())};
    Strings breakdowns;
    for (const Standing& standing : survey.cases) breakdowns.push_back(standing.breakdown);
    const std::vector<Trial> trials =
        trials_of(report, breakdowns, earlier_passes_of(plan, report.judgement->warnings));
    const Dossiers dossiers = dossiers_of(plan, trials);
    report.nodes = judge_nodes(plan, trials, dossiers, survey.absent);
    report.nodes->common_causes = common_causes_in(report).sentences;
    report.tally.nodes = {};
    for (const NodeVerdict& node : report.nodes->nodes)
        ++report.tally.nodes.at(static_cast<std::size_t>(node.fitness));
    Resumption more = second_looks(plan, trials, dossiers, survey.absent);
    return more.new_cases.empty() ? std::nullopt : std::optional(std::move(more));
}

void act_on_verdicts(Report& report, const RunDirectory& directory, const Facts& facts,
                     Dispatcher& dispatcher) {
    const Plan& plan = *report.plan;
    NodeJudgement& judgement = *report.nodes;
    if (plan.validation->drains && !facts.is_cancelled())
        drain_failed(report, directory, facts, dispatcher);
    const Cluster cluster = dispatcher.describe();
    if (const ClusterPartition* partition =
            plan.local ? nullptr : cluster.find(plan.targets.at(0).name)) {
        const auto open = nodes_open_to_users(cluster);
        for (NodeVerdict& node : judgement.nodes) {
            const auto now = std::ranges::find(partition->nodes, node.name, &ClusterNode::name);
            if (now == partition->nodes.end()) continue;
            node.state = now->describe_state();
            node.is_reachable = open.contains(node.name);
            if (now->usable && std::exchange(node.was_drained, false) &&
                node.fitness == Fitness::failed)
                node.drain_note = "this run has drained it once, and it was resumed since";
        }
        judgement.advice = advice_on(plan, judgement, cluster);
    }
    warn_of_reachable(Fitness::failed, judgement, report.judgement->warnings);
    warn_of_reachable(Fitness::untested, judgement, report.judgement->warnings);
    report.judgement->nodes = judgement;
}

}  // namespace daisyflow
