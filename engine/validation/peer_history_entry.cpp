#include "validation/peer_history_entry.h"

#include <algorithm>
#include <map>

#include "stats/sample_statistics.h"
#include "validation/comparable_figures.h"

namespace daisyflow {
namespace {

bool is_against_others(const std::string& reason) {
    return is_peer_comparison_failure(reason) ||
           reason.find("earlier passes") != std::string::npos ||
           reason.find("like nodes") != std::string::npos;
}

class EntryBuilder {
public:
    explicit EntryBuilder(const Report& report)
        : report_(report),
          history_{report.plan->lineage, {{report.plan->run, report.plan->created}}} {
        history_.runs[0].is_complete = !report.plan->is_partial;
        for (const NodeVerdict& node : report.nodes->nodes) verdicts_[node.name] = &node;
    }

    // When the case's figures may serve as earlier passes. It is empty if its nodes passed.
    [[nodiscard]] std::string condition_of(std::size_t index) const {
        std::string condition;
        for (const auto& name : nodes_of(*report_.plan, index)) {
            const NodeVerdict& node = *verdicts_.at(name);
            if (node.fitness == NodeStatus::passed) continue;
            if (report_.cases[index].status != Status::passed ||
                (node.fitness == NodeStatus::failed &&
                 std::ranges::any_of(node.reasons, is_peer_comparison_failure)))
                return "never";
            condition = if_accepted;
        }
        return condition;
    }

    void add_of_case(std::size_t index, const std::string& part, Series series, Pairs context) {
        const Plan& plan = *report_.plan;
        series.key.case_id += "@" + plan.place_of(plan.cases[index].shape);
        if (!part.empty()) series.key.case_id += " " + part;
        add(report_.cases[index].node, std::move(series), std::move(context));
    }

    void add_failures(const NodeVerdict& node) {
        const std::string place = pinned_place(report_.plan->targets.at(0).name, {node.name});
        for (std::size_t i = 0; i < node.marks.size(); ++i) {
            Pairs reasons;
            for (const auto& reason : node.marks[i].reasons) {
                if (is_against_others(reason)) reasons.emplace_back("reason", reason);
            }
            if (node.marks[i].fitness != NodeStatus::failed || reasons.empty()) continue;
            const SeriesKey key{report_.nodes->checks[i] + "@" + place, "failed", "",
                                failure_source};
            add(node.name, {key, Better::lower, false, {{1}}}, std::move(reasons));
        }
    }

    History finish() && { return std::move(history_); }

private:
    // A series that was measured several times keeps the median, by which it was judged.
    void add(const std::string& node, Series series, Pairs context) {
        context.insert(context.begin(), {"node", node});
        const auto [known, is_new] =
            contexts_.try_emplace(context, static_cast<std::uint32_t>(contexts_.size()));
        if (is_new) history_.contexts.push_back(std::move(context));
        series.points[0].context = known->second;
        const auto [place, is_new_series] =
            places_.try_emplace(series.key.joined(), places_.size());
        if (is_new_series) history_.series.emplace_back();
        std::vector<double>& values = values_[place->second];
        values.push_back(series.points[0].value);
        series.points[0].value = median(values);
        history_.series[place->second] = std::move(series);
    }

    const Report& report_;
    History history_;
    std::map<std::string, const NodeVerdict*> verdicts_;
    std::map<Pairs, std::uint32_t> contexts_;
    std::map<std::string, std::size_t> places_;
    std::map<std::size_t, std::vector<double>> values_;  // by series
};

}  // namespace

bool is_peer_comparison_failure(const std::string& reason) {
    return reason.find("its peers") != std::string::npos;
}

History peer_history_entry_of(const Report& report) {
    EntryBuilder builder(report);
    for (const NodeFigure& figure : figures_in(report)) {
        const std::string condition = builder.condition_of(figure.index);
        builder.add_of_case(figure.index, figure.part,
                            {figure.kind, figure.metric->better, true, {{*figure.metric->value}}},
                            condition.empty() ? Pairs() : Pairs{{usable_as_peer_key, condition}});
    }
    // The history stores a context only beside a figure, so the versions go with the runtime.
    for (const NodeVersions& versions : versions_in(report)) {
        const Metric* runtime = report.cases[versions.index].find_metric("runtime");
        if (runtime == nullptr || !runtime->value || !builder.condition_of(versions.index).empty())
            continue;
        builder.add_of_case(versions.index, "",
                            {versions.kind, Better::lower, false, {{*runtime->value}}},
                            versions.values);
    }
    for (const NodeVerdict& node : report.nodes->nodes) builder.add_failures(node);
    return std::move(builder).finish();
}

}  // namespace daisyflow
