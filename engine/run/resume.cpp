#include "run/resume.h"

#include <fmt/core.h>

#include "base/hostlist.h"
#include "base/text.h"
#include "run/evaluators.h"
#include "run/slurm_job_requests.h"

namespace daisyflow {
namespace {

std::vector<std::size_t> to_redo(const std::vector<WorkState>& work_states, bool also_failed) {
    std::vector<std::size_t> indices;
    for (std::size_t i = 0; i < work_states.size(); ++i) {
        const Status status = work_states[i].status;
        // Work that was skipped without a result was waiting for a node.
        if ((status == Status::skipped && work_states[i].result == nullptr) ||
            status == Status::lost || status == Status::cancelled ||
            (also_failed && (status == Status::failed || status == Status::timeout))) {
            indices.push_back(i);
        }
    }
    return indices;
}

// Adds the cases of failed nodes, which may all have passed. A drained node keeps its verdict.
void choose_by_failed_nodes(const Run& run, std::vector<std::size_t>& cases) {
    const auto evaluation = run.directory().read_evaluation();
    if (!evaluation || !evaluation->nodes) return;
    const Plan& plan = run.plan();
    const Strings failed = evaluation->nodes->names_with_status(NodeStatus::failed);
    const Cluster cluster = run.describe_cluster();
    Strings drained;
    if (const ClusterPartition* partition = cluster.find(plan.targets.at(0).name)) {
        for (const ClusterNode& node : partition->nodes) {
            if (!node.usable && contains(failed, node.name)) drained.push_back(node.name);
        }
    }
    const auto has_any = [&](std::size_t index, const Strings& names) {
        const Strings& nodes = plan.shapes[plan.cases[index].shape].nodes;
        return std::ranges::find_first_of(nodes, names) != nodes.end();
    };
    for (std::size_t i = 0; i < plan.cases.size(); ++i) {
        if (has_any(i, failed) && !contains(cases, i)) cases.push_back(i);
    }
    std::erase_if(cases, [&](std::size_t index) { return has_any(index, drained); });
    if (!cases.empty() || drained.empty()) return;
    throw InputError(
        fmt::format("the failed nodes are out of service; `daisyflow validate {} --nodes {}` says "
                    "how to test them",
                    plan.targets[0].name, shell_quoted(format_hostlist(drained))));
}

}  // namespace

std::size_t reopen_cases(Run& run, bool also_failed) {
    const Plan& plan = run.plan();
    const RunRecords& records = run.records();
    if (records.is_cancelled() && !run.is_finished()) {
        throw InputError(
            fmt::format("run {0} is still being cancelled; `daisyflow wait {0}` first", plan.run));
    }
    Round round{records.batches.size(), to_redo(run.current_state().builds, also_failed),
                to_redo(run.current_state().cases, also_failed)};
    if (also_failed) choose_by_failed_nodes(run, round.cases);
    std::erase_if(round.cases, [&](std::size_t index) {
        const Case& one = plan.cases[index];
        return !one.skip_reason.empty() && !evaluator_for(plan).resumes_skipped_case(plan, one);
    });
    if (round.cases.empty()) return 0;
    for (const std::size_t index : round.cases) {
        const auto build = plan.cases[index].build;
        const bool needs_copy =
            build &&
            (plan.copies_sources() || run.current_state().builds[*build].status == Status::passed);
        if (needs_copy && !path_exists(plan.scratch)) {
            throw InputError(
                fmt::format("{}, where run {} was built, is gone; submit the workflow again",
                            plan.scratch, plan.run));
        }
    }
    if (run.is_finished()) run.directory().write_environment(inherited_environment(plan));
    run.directory().record_round(records.resumptions.size(), round);
    run.reload();
    return round.cases.size();
}

}  // namespace daisyflow
