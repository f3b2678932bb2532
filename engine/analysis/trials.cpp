#include "analysis/trials.h"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/holdings.h"
#include "analysis/inventory_checks.h"
#include "analysis/node_figures.h"
#include "analysis/node_limits.h"
#include "analysis/other_inventories.h"
#include "analysis/peer_evidence.h"
#include "analysis/required_evidence.h"
#include "analysis/trait_evidence.h"

namespace daisyflow {
namespace {

using Course = Trial::Course;

// Whether the plan skips it only because no other node was there.
bool lacks_a_partner(const Plan& plan, const Case& one) {
    return plan.benchmark_of(one).placement == Placement::pairs &&
           plan.shapes[one.shape].nodes.size() < 2;
}

Trial measured(const std::string& fault, bool is_damning) {
    return {.course = Course::measured,
            .evidence = {{"status", {fault.empty() ? Strings() : Strings{fault}, 2}}},
            .is_damning = is_damning};
}

Trial begin_trial(const Plan& plan, const Case& one, const Result& result,
                  const std::string& breakdown) {
    const std::string check = check_of(one.id);
    const std::string why = check + ": " + result.reason;
    const bool has_run = !result.node.empty();
    if (lacks_a_partner(plan, one))
        return {Course::unfinished, why + "; validate it together with another node"};
    if (result.status == Status::skipped && (has_run || !one.skip_reason.empty()))
        return {Course::not_applicable, result.reason};
    if (has_run) {
        Trial trial = measured(result.status == Status::passed ? "" : why, result.computed_wrongly);
        if (!breakdown.empty())
            trial.warnings.push_back(fmt::format("{} was cut short: {}", check, breakdown));
        return trial;
    }
    if (breakdown.empty())
        return {Course::unfinished, result.status == Status::lost ? why : result.reason};
    if (result.status == Status::lost)
        return measured(why, plan.shapes[one.shape].nodes.size() == 1);
    return measured(check + ": " + breakdown, false);
}

void add_inventory(const Plan& plan, const Result& result, const OtherInventories& others,
                   Trial& trial) {
    const auto& records = plan.targets.at(0).pinned;
    const auto record = std::ranges::find(records, result.node, &ClusterNode::name);
    const InventoryFindings found = check_inventory(
        result, plan.validation->outfit, plan.local || record == records.end() ? nullptr : &*record,
        plan.specifications, others.context_of(result));
    trial.evidence["inventory"] = {found.faults, 3};
    trial.warnings.insert(trial.warnings.end(), found.warnings.begin(), found.warnings.end());
    trial.not_tested = found.untested;
    if (std::string gap = undescribed_in(plan.validation->outfit, result.features); !gap.empty())
        trial.not_tested.push_back(std::move(gap));
}

void add_limits(const Benchmark& benchmark, const std::string& check, const Result& result,
                Trial& trial) {
    for (const PartView& part : parts_of(benchmark, result)) {
        if (const std::string* absent = lookup(part.circumstances, "not_probed"))
            add_new(trial.not_tested, fmt::format("part of {}: {}", check, *absent));
        for (const LimitCheck& limit :
             check_limits(benchmark, part.headline, *part.metrics, part.circumstances)) {
            if (!limit.not_tested.empty()) {
                trial.not_tested.push_back(check + " " + limit.not_tested);
                continue;
            }
            Evidence& evidence = trial.evidence[fmt::format("limit {} {}", part.name, limit.key)];
            evidence.severity = 1 - limit.share_of_peak.value_or(0);
            if (!limit.fault.empty())
                evidence.faults = {check + " " + limit.fault + locate_part(part.name)};
            if (const auto& share = limit.share_of_peak)
                trial.share_of_peak = std::min(trial.share_of_peak.value_or(*share), *share);
        }
    }
    for (const Part& part : result.parts) {
        if (part.status == Status::skipped)
            trial.not_tested.push_back(check + locate_part(part.name) + ": " + part.reason);
    }
}

}  // namespace

std::vector<Trial> trials_of(const Report& report, const Strings& breakdowns,
                             const EarlierPasses& earlier) {
    const Plan& plan = *report.plan;
    const OtherInventories inventories(report, earlier);
    std::vector<Trial> trials;
    for (std::size_t i = 0; i < plan.cases.size(); ++i) {
        const Case& one = plan.cases[i];
        const Benchmark& benchmark = plan.benchmark_of(one);
        const Result& result = report.cases[i];
        Trial& trial = trials.emplace_back(begin_trial(plan, one, result, breakdowns.at(i)));
        if (benchmark.kernel == "inventory" && result.status == Status::passed)
            add_inventory(plan, result, inventories, trial);
        if (result.status == Status::passed || !result.parts.empty())
            add_limits(benchmark, check_of(one.id), result, trial);
    }
    const std::vector<NodeFigure> figures = figures_in(report);
    const ComparedFigures compared = hold_figures_against_peers(plan, figures, earlier, trials);
    require_evidence(plan, figures, compared, earlier, trials);
    hold_traits_against_peers(report, earlier, trials);
    hold_holdings_against_peers(report, trials);
    return trials;
}

}  // namespace daisyflow
