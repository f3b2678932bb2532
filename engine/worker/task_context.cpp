#include "worker/task_context.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/time.h"
#include "base/units.h"
#include "hardware/cpu_identity.h"
#include "store/git/checkout_status.h"

namespace daisyflow {
namespace {

// A run that was dirty at submission stays dirty, because its workflow was read then.
void add_changes(const Checkout& now, const std::string& submitted, Pairs& circumstances) {
    if (!now.commit.empty()) assign(circumstances, "commit", now.commit);
    std::string uncommitted = value_in(now.circumstances(), "uncommitted");
    // The new commit may be on a different branch from the one that the run is recorded under.
    if (uncommitted.empty() && now.commit != submitted)
        uncommitted = fmt::format("the checkout has left {:.12} since submission", submitted);
    if (uncommitted.empty()) return;
    assign(circumstances, "dirty", std::string("true"));
    assign(circumstances, "uncommitted", uncommitted);
}

// Without a build the commands run in the workspace as it is now, not as it was at submission.
void update_checkout_state(const TaskContext& task, Pairs& circumstances, bool is_first) {
    // With short cases, git is called less often, so that it takes at most 5% of the time.
    constexpr double pause_factor = 20;
    static double next_time = 0;
    const Plan& plan = task.plan;
    const std::string submitted = value_in(plan.checkout, "commit");
    const double start = steady_time();
    if (plan.copies_sources() || submitted.empty() || (!is_first && start < next_time) ||
        !is_checkout(plan.workspace) ||
        std::ranges::none_of(plan.benchmarks, &Benchmark::runs_scripts))
        return;
    const CheckoutOutputs outputs(plan.workspace, task.home_folder(),
                                  Path(plan.scratch).parent_path());
    add_changes(read_checkout(plan.workspace, outputs), submitted, circumstances);
    const bool works_in_checkout = plan.local || !plan.tasks_copy_workspace ||
                                   std::ranges::any_of(plan.benchmarks, &Benchmark::in_place);
    if (is_first && works_in_checkout) outputs.mark_task(task.directory, task.attempt);
    next_time = works_in_checkout ? start + pause_factor * (steady_time() - start)
                                  : std::numeric_limits<double>::infinity();
}

}  // namespace

const cpu::Topology& TaskContext::topology() {
    if (!known_topology) known_topology.emplace();
    return *known_topology;
}

const NodeDescription& TaskContext::node() {
    const bool is_first = !known_node;
    if (is_first) {
        const CpuIdentity cpu = this_cpu();
        known_node = {specification_of(cpu, plan.specifications, plan.target_of(batch.shape).cpu),
                      node_circumstances(cpu, allowed_cpus().front())};
        for (const auto& entry : plan.checkout) known_node->circumstances.push_back(entry);
    }
    update_checkout_state(*this, known_node->circumstances, is_first);
    return *known_node;
}

std::size_t TaskContext::cores() {
    const auto granted = parse_number(variable("SLURM_CPUS_ON_NODE"));
    if (plan.local || !granted || *granted < 1) return topology().cores();
    return std::min(topology().cores(), static_cast<std::size_t>(*granted));
}

}  // namespace daisyflow
