#include "analysis/required_evidence.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/units.h"

namespace daisyflow {
namespace {

struct Bounds {
    const double* min = nullptr;
    bool has_max = false;
};

Bounds expected_of(const Plan& plan, const NodeFigure& figure) {
    const Case& one = plan.cases[figure.index];
    const std::string& partition = plan.target_of(one.shape).name;
    const auto& all = plan.benchmark_of(one).expect;
    const auto own = std::ranges::find(all, figure.kind.metric, &Expectation::metric);
    if (own == all.end()) return {};
    const double* min = for_partition(own->min, partition);
    return {min != nullptr ? min : for_partition(own->min_share, partition),
            for_partition(own->max, partition) != nullptr ||
                for_partition(own->max_share, partition) != nullptr};
}

// By a ceiling, or by an `expect` on its worse side.
bool is_bounded(const Plan& plan, const NodeFigure& figure, const Trial& trial) {
    const Bounds bounds = expected_of(plan, figure);
    const Better better = figure.metric->better;
    return (bounds.min != nullptr && better != Better::lower) ||
           (bounds.has_max && better != Better::higher) ||
           trial.evidence.contains(fmt::format("limit {} {}", figure.part, figure.kind.metric));
}

void require_work(const Plan& plan, const NodeFigure& figure, bool has_only_zeros, Trial& trial) {
    const Metric& metric = *figure.metric;
    const Bounds bounds = expected_of(plan, figure);
    if (bounds.min != nullptr) return;
    const auto is_zero = [&] {
        return fmt::format("{} is {}{}", label_of(figure),
                           format_quantity(*metric.value, metric.unit), locate_part(figure.part));
    };
    if (metric.better == Better::higher) {
        Evidence& evidence = trial.evidence[fmt::format("work {} {}", figure.part, metric.key)];
        if (is_no_work(metric.better, *metric.value, metric.unit))
            evidence = {{is_zero() + ", so the check did no work"}, 1.5};
        return;
    }
    const Benchmark& benchmark = plan.benchmark_of(plan.cases[figure.index]);
    const bool is_the_result = metric.key == benchmark.primary || benchmark.extract.size() == 1;
    if (*metric.value != 0 || bounds.has_max) return;
    if (metric.better == Better::unknown && has_only_zeros) {
        add_new(trial.lacks, is_zero() +
                                 ", which may mean that the check did no work; if 0 is good, give "
                                 "the figure 'better: lower'");
    } else if (metric.unit == "s" && is_the_result) {
        add_new(trial.lacks, is_zero() +
                                 ", so the check did no work that it could time; give it more "
                                 "work, or an 'expect' that allows 0");
    }
}

// One figure of each subject must be held against something. For kernels that is the CPU, and each
// model of GPU. Empty for a figure that need not be.
std::string subject_of(const Plan& plan, const NodeFigure& figure) {
    const Benchmark& benchmark = plan.benchmark_of(plan.cases[figure.index]);
    if (!benchmark.kernel.empty()) return "device " + figure.gpu;
    const bool is_performance = figure.metric->better != Better::unknown && !figure.is_incidental;
    return is_performance ? "figure " + label_of(figure) : "";
}

const Strings& nodes_of(const Plan& plan, std::size_t index) {
    return plan.shapes[plan.cases[index].shape].nodes;
}

// By node, the subjects of the figures that were held against something.
using HeldSubjects = std::map<std::string, std::set<std::string>>;

void require_reference(const Plan& plan, const NodeFigure& figure, const EarlierPasses& earlier,
                       const HeldSubjects& held, Trial& trial) {
    const std::string subject = subject_of(plan, figure);
    for (const auto& node : nodes_of(plan, figure.index)) {
        const auto own = held.find(node);
        if (const auto* failure = earlier.failure_in(plan, node, figure.kind.case_id)) {
            add_new(trial.lacks, describe_unmended(*failure));
        } else if (own == held.end() || (!subject.empty() && !own->second.contains(subject))) {
            add_new(trial.lacks,
                    fmt::format("{} could be held against nothing; validate the node together with "
                                "a like one, give the check an 'expect', or if this figure is "
                                "right run `daisyflow accept {}`",
                                label_of(figure), plan.run));
        }
    }
}

void warn_of_unrepeated(const Plan& plan, const EarlierPasses& earlier,
                        std::vector<Trial>& trials) {
    std::set<std::string> done;
    for (std::size_t i = 0; i < trials.size(); ++i) {
        const Strings& nodes = nodes_of(plan, i);
        if (nodes.size() != 1 || !done.insert(nodes[0]).second) continue;
        for (const auto& [check, failure] : earlier.failures_of(nodes[0])) {
            if (has_check(plan, check)) continue;
            trials[i].warnings.push_back(
                fmt::format("it failed a check in run {} that this workflow lacks: {}", failure.run,
                            failure.reasons.at(0)));
        }
    }
}

}  // namespace

void require_evidence(const Plan& plan, const std::vector<NodeFigure>& figures,
                      const ComparedFigures& compared, const EarlierPasses& earlier,
                      std::vector<Trial>& trials) {
    std::vector<bool> has_only_zeros(trials.size(), true);
    for (const NodeFigure& figure : figures) {
        if (*figure.metric->value != 0) has_only_zeros[figure.index] = false;
    }
    HeldSubjects held;
    std::vector<const NodeFigure*> uncompared;
    for (const NodeFigure& figure : figures) {
        Trial& trial = trials[figure.index];
        require_work(plan, figure, has_only_zeros[figure.index], trial);
        const Metric& metric = *figure.metric;
        if (is_start_only(figure) || is_no_work(metric.better, *metric.value, metric.unit))
            continue;
        if (!compared.contains(&figure)) {
            uncompared.push_back(&figure);
            add_new(trial.not_tested, label_of(figure) + " against peers: there are too few");
            if (!is_bounded(plan, figure, trial)) continue;
        }
        for (const auto& node : nodes_of(plan, figure.index))
            held[node].insert(subject_of(plan, figure));
    }
    for (const NodeFigure* figure : uncompared)
        require_reference(plan, *figure, earlier, held, trials[figure->index]);
    warn_of_unrepeated(plan, earlier, trials);
}

std::string describe_unmended(const EarlierFailure& failure) {
    return fmt::format(
        "it failed in run {} ({}), and nothing here shows that to be mended; validate it together "
        "with a node that passed",
        failure.run, failure.reasons.at(0));
}

}  // namespace daisyflow
