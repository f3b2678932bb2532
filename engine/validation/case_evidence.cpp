#include "validation/case_evidence.h"

#include <fmt/core.h>

#include <algorithm>

#include "model/kernel_catalogue.h"
#include "validation/absolute_performance_limits.h"
#include "validation/comparable_figures.h"
#include "validation/inventory/expected_hardware_check.h"
#include "validation/inventory/peer_component_counts.h"
#include "validation/inventory/reference_inventories.h"
#include "validation/peer_performance_check.h"
#include "validation/peer_version_check.h"
#include "validation/requirements_to_pass.h"

namespace daisyflow {
namespace {

using State = CaseEvidence::State;

// Whether the plan skips the case only because there was no second node for a pair.
bool lacks_a_partner(const Plan& plan, const Case& one) {
    return plan.benchmark_of(one).placement == Placement::pairs &&
           plan.shapes[one.shape].nodes.size() < 2;
}

CaseEvidence measured(const std::string& fault, bool has_conclusive_fault) {
    return {.state = State::measured,
            .evidence = {{"status", {fault.empty() ? Strings() : Strings{fault}, 2}}},
            .has_conclusive_fault = has_conclusive_fault};
}

CaseEvidence evidence_from_status(const Plan& plan, const Case& one, const Result& result,
                                  const std::string& task_failure) {
    const std::string check = check_of(one.id);
    const std::string why = check + ": " + result.reason;
    const bool has_run = !result.node.empty();
    if (lacks_a_partner(plan, one))
        return {State::unfinished, why + "; validate it together with another node"};
    if (result.status == Status::skipped && (has_run || !one.skip_reason.empty()))
        return {State::not_applicable, result.reason};
    if (has_run) {
        CaseEvidence case_evidence =
            measured(result.status == Status::passed ? "" : why, result.computed_wrongly);
        if (!task_failure.empty())
            case_evidence.warnings.push_back(
                fmt::format("{} was cut short: {}", check, task_failure));
        return case_evidence;
    }
    if (task_failure.empty())
        return {State::unfinished, result.status == Status::lost ? why : result.reason};
    if (result.status == Status::lost)
        return measured(why, plan.shapes[one.shape].nodes.size() == 1);
    return measured(check + ": " + task_failure, false);
}

void add_inventory(const Plan& plan, const Result& result, const ReferenceInventories& others,
                   CaseEvidence& case_evidence) {
    const auto& records = plan.targets.at(0).pinned;
    const auto record = std::ranges::find(records, result.node, &ClusterNode::name);
    const InventoryFindings found = check_inventory(
        result, plan.validation->outfit, plan.local || record == records.end() ? nullptr : &*record,
        plan.specifications, others.context_of(result));
    case_evidence.evidence["inventory"] = {found.faults, 3};
    case_evidence.warnings.insert(case_evidence.warnings.end(), found.warnings.begin(),
                                  found.warnings.end());
    case_evidence.not_tested = found.untested;
    if (std::string gap = unstated_hardware_in(plan.validation->outfit, result.features);
        !gap.empty())
        case_evidence.not_tested.push_back(std::move(gap));
}

void add_limits(const Benchmark& benchmark, const std::string& check, const Result& result,
                CaseEvidence& case_evidence) {
    for (const PartView& part : parts_of(benchmark, result)) {
        if (const std::string* absent = lookup(part.circumstances, "not_probed"))
            add_new(case_evidence.not_tested, fmt::format("part of {}: {}", check, *absent));
        for (const LimitCheck& limit :
             check_limits(benchmark, part.headline, *part.metrics, part.circumstances)) {
            if (!limit.not_tested.empty()) {
                case_evidence.not_tested.push_back(check + " " + limit.not_tested);
                continue;
            }
            Evidence& evidence =
                case_evidence.evidence[fmt::format("limit {} {}", part.name, limit.key)];
            evidence.severity = 1 - limit.share_of_peak.value_or(0);
            if (!limit.fault.empty())
                evidence.faults = {check + " " + limit.fault + describe_part_location(part.name)};
            if (const auto& share = limit.share_of_peak)
                case_evidence.share_of_peak =
                    std::min(case_evidence.share_of_peak.value_or(*share), *share);
        }
    }
    for (const Part& part : result.parts) {
        if (part.status == Status::skipped)
            case_evidence.not_tested.push_back(check + describe_part_location(part.name) + ": " +
                                               part.reason);
    }
}

}  // namespace

std::vector<CaseEvidence> case_evidence_of(const Report& report, const Strings& task_failures,
                                           const PeerHistory& earlier) {
    const Plan& plan = *report.plan;
    const ReferenceInventories inventories(report, earlier);
    std::vector<CaseEvidence> evidence_by_case;
    for (std::size_t i = 0; i < plan.cases.size(); ++i) {
        const Case& one = plan.cases[i];
        const Benchmark& benchmark = plan.benchmark_of(one);
        const Result& result = report.cases[i];
        CaseEvidence& case_evidence = evidence_by_case.emplace_back(
            evidence_from_status(plan, one, result, task_failures.at(i)));
        if (kernel_kind(benchmark.kernel).is_inventory && result.status == Status::passed)
            add_inventory(plan, result, inventories, case_evidence);
        if (lacks_primary(benchmark, result))
            case_evidence.not_tested.push_back(
                fmt::format("{} {}: it was not measured", check_of(one.id), benchmark.primary));
        if (result.status == Status::passed || !result.parts.empty())
            add_limits(benchmark, check_of(one.id), result, case_evidence);
    }
    const std::vector<NodeFigure> figures = figures_in(report);
    const ComparedFigures compared =
        compare_figures_with_peers(plan, figures, earlier, evidence_by_case);
    require_evidence(plan, figures, compared, earlier, evidence_by_case);
    compare_versions_with_peers(report, earlier, evidence_by_case);
    compare_component_counts(report, earlier, evidence_by_case);
    return evidence_by_case;
}

}  // namespace daisyflow
