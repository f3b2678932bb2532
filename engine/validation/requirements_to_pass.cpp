// What a node must show before it passes.
#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/units.h"
#include "model/work_kind.h"
#include "validation/evidence_checks.h"

namespace daisyflow {
namespace {

struct Bounds {
    bool has_min = false;
    bool has_max = false;
};

Bounds expected_of(const Plan& plan, const NodeFigure& figure) {
    const Case& one = plan.cases[figure.index];
    const std::string& partition = plan.target_of(one.shape).name;
    const auto& all = plan.benchmark_of(one).expect;
    const auto own = std::ranges::find(all, figure.kind.metric, &Expectation::metric);
    if (own == all.end()) return {};
    const auto has = [&](const auto& bound) { return for_partition(bound, partition) != nullptr; };
    return {has(own->min) || has(own->min_share), has(own->max) || has(own->max_share)};
}

// Whether a ceiling or an `expect` limits how bad the figure can be.
bool is_bounded(const Plan& plan, const NodeFigure& figure, const CaseEvidence& case_evidence) {
    const Bounds bounds = expected_of(plan, figure);
    const Better better = figure.metric->better;
    return (bounds.has_min && better != Better::lower) ||
           (bounds.has_max && better != Better::higher) ||
           case_evidence.evidence.contains(
               fmt::format("limit {} {}", figure.part, figure.kind.metric));
}

void require_work(const Plan& plan, const NodeFigure& figure, bool has_only_zeros,
                  CaseEvidence& case_evidence) {
    const Metric& metric = *figure.metric;
    const Bounds bounds = expected_of(plan, figure);
    if (bounds.has_min) return;
    const std::string is_zero =
        fmt::format("{} is {}{}", label_of(figure), format_quantity(*metric.value, metric.unit),
                    describe_part_location(figure.part));
    if (metric.better == Better::higher) {
        Evidence& evidence =
            case_evidence.evidence[fmt::format("work {} {}", figure.part, metric.key)];
        if (shows_no_work(metric.better, *metric.value, metric.unit))
            evidence = {{is_zero + ", so the check did no work"}, 1.5};
        return;
    }
    const Benchmark& benchmark = plan.benchmark_of(plan.cases[figure.index]);
    const bool is_the_result = metric.key == benchmark.primary || benchmark.extract.size() == 1;
    if (*metric.value != 0 || bounds.has_max) return;
    if (metric.better == Better::unknown && has_only_zeros) {
        add_new(case_evidence.missing_evidence,
                is_zero +
                    ", which may mean that the check did no work; if 0 is good, give "
                    "the figure 'better: lower'");
    } else if (metric.unit == "s" && is_the_result) {
        add_new(case_evidence.missing_evidence,
                is_zero +
                    ", so the check did no work that it could time; give it more "
                    "work, or an 'expect' that allows 0");
    }
}

// A node needs a reference for one figure of each subject. The subjects of kernels are the CPU and
// each model of GPU. The subject is empty for a figure that needs no reference.
std::string subject_of(const Plan& plan, const NodeFigure& figure) {
    const Benchmark& benchmark = plan.benchmark_of(plan.cases[figure.index]);
    if (work_kind(benchmark).measures_hardware) return "device " + figure.gpu;
    const bool is_performance =
        figure.metric->better != Better::unknown && !figure.is_incidental_runtime;
    return is_performance ? "figure " + label_of(figure) : "";
}

// By node, the subjects of the figures that had a reference.
using CoveredSubjects = std::map<std::string, std::set<std::string>>;

void require_reference(const Plan& plan, const NodeFigure& figure, const PeerHistory& earlier,
                       const CoveredSubjects& covered, CaseEvidence& case_evidence) {
    const std::string subject = subject_of(plan, figure);
    for (const auto& node : nodes_of(plan, figure.index)) {
        const auto own = covered.find(node);
        if (const auto* failure = earlier.failure_in(plan, node, figure.kind.case_id)) {
            add_new(case_evidence.missing_evidence, failure->describe_unresolved());
        } else if (own == covered.end() || (!subject.empty() && !own->second.contains(subject))) {
            add_new(case_evidence.missing_evidence,
                    fmt::format("{} has nothing to be compared with; validate the node together "
                                "with a like one, give the check an 'expect', or if this figure is "
                                "right run `daisyflow accept {}`",
                                label_of(figure), plan.run));
        }
    }
}

void warn_of_missing_checks(const Plan& plan, const PeerHistory& earlier,
                            std::vector<CaseEvidence>& evidence_by_case) {
    std::set<std::string> done;
    for (std::size_t i = 0; i < evidence_by_case.size(); ++i) {
        const Strings& nodes = nodes_of(plan, i);
        if (nodes.size() != 1 || !done.insert(nodes[0]).second) continue;
        for (const auto& [check, failure] : earlier.failures_of(nodes[0])) {
            if (has_check(plan, check)) continue;
            evidence_by_case[i].warnings.push_back(fmt::format(
                "it failed a check in run {} that this {}: {}", failure.run,
                plan.is_partial ? "run leaves out" : "workflow lacks", failure.reasons.at(0)));
        }
    }
}

}  // namespace

void require_evidence(const Plan& plan, const std::vector<NodeFigure>& figures,
                      const ComparedFigures& compared, const PeerHistory& earlier,
                      std::vector<CaseEvidence>& evidence_by_case) {
    std::vector<bool> has_only_zeros(evidence_by_case.size(), true);
    for (const NodeFigure& figure : figures) {
        if (*figure.metric->value != 0) has_only_zeros[figure.index] = false;
    }
    CoveredSubjects covered;
    std::vector<const NodeFigure*> uncompared;
    for (const NodeFigure& figure : figures) {
        CaseEvidence& case_evidence = evidence_by_case[figure.index];
        require_work(plan, figure, has_only_zeros[figure.index], case_evidence);
        const Metric& metric = *figure.metric;
        if (measures_only_startup(figure) ||
            shows_no_work(metric.better, *metric.value, metric.unit))
            continue;
        if (!compared.contains(&figure)) {
            uncompared.push_back(&figure);
            add_new(case_evidence.not_tested,
                    label_of(figure) + " against peers: there are too few");
            if (!is_bounded(plan, figure, case_evidence)) continue;
        }
        for (const auto& node : nodes_of(plan, figure.index))
            covered[node].insert(subject_of(plan, figure));
    }
    for (const NodeFigure* figure : uncompared)
        require_reference(plan, *figure, earlier, covered, evidence_by_case[figure->index]);
    warn_of_missing_checks(plan, earlier, evidence_by_case);
}

}  // namespace daisyflow
