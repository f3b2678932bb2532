#include "report/validation/figure_ranges.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "base/units.h"
#include "report/insertion_ordered_map.h"
#include "stats/sample_statistics.h"
#include "validation/comparable_figures.h"

namespace daisyflow {
namespace {

double value_of(const NodeFigure* figure) {
    return *figure->metric->value;
}

Strings row_of(const Plan& plan, std::vector<const NodeFigure*> figures, Footnotes& footnotes) {
    std::ranges::stable_sort(figures, {}, value_of);
    std::vector<double> values(figures.size());
    std::ranges::transform(figures, values.begin(), value_of);
    const double middle = median(values);
    const Better better = figures.front()->metric->better;
    // If neither higher nor lower is better, the worst value is the one furthest from the median.
    const bool is_the_highest = better == Better::unknown
                                    ? values.back() - middle > middle - values.front()
                                    : better == Better::lower;
    const NodeFigure& worst = *(is_the_highest ? figures.back() : figures.front());
    const Metric& metric = *worst.metric;
    Strings notes;
    for (const NodeFigure* figure : figures) add_all_new(notes, notes_on(*figure->metric));
    return {worst.kind.case_id,
            fmt::format("{} ({}){}", metric.key, metric.source, footnotes.marks(metric.key, notes)),
            format_quantity(values.front(), metric.unit),
            format_quantity(middle, metric.unit),
            format_quantity(values.back(), metric.unit),
            join(plan.shapes[plan.cases[worst.index].shape].nodes, "+") +
                describe_part_location(worst.part) +
                (metric.peak ? fmt::format(": {:.0f}% of peak", 100 * *metric.value / *metric.peak)
                             : ""),
            worst.kind.hardware};
}

}  // namespace

std::vector<Strings> figure_ranges(const Report& report, Footnotes& footnotes) {
    const std::vector<NodeFigure> all = figures_in(report, true);
    if (all.empty()) return {};
    InsertionOrderedMap<std::string, std::vector<const NodeFigure*>> kinds;
    for (const NodeFigure& figure : all) {
        auto& alike = kinds[figure.kind.joined()];
        // Only suspect nodes are retested, so retests would bias the median.
        if (alike.empty() || !report.plan->cases[figure.index].repeats) alike.push_back(&figure);
    }
    std::vector<Strings> rows{
        {"check", "figure", "lowest", "median", "highest", "worst on", "hardware"}};
    for (const auto& [kind, figures] : kinds.entries())
        rows.push_back(row_of(*report.plan, figures, footnotes));
    return rows;
}

}  // namespace daisyflow
