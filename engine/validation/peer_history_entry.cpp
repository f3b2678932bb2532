#include "validation/peer_history_entry.h"

#include <algorithm>
#include <map>

#include "validation/comparable_figures.h"

namespace daisyflow {
namespace {

bool is_against_others(const std::string& reason) {
    return is_peer_comparison_failure(reason) ||
           reason.find("earlier passes") != std::string::npos ||
           reason.find("like nodes") != std::string::npos;
}

class Writer {
public:
    explicit Writer(const Report& report)
        : report_(report),
          history_{report.plan->lineage, {{report.plan->run, report.plan->created}}} {
        for (const NodeVerdict& node : report.nodes->nodes) verdicts_[node.name] = &node;
    }

    // Empty where the case's nodes passed.
    [[nodiscard]] std::string condition_of(std::size_t index) const {
        const Plan& plan = *report_.plan;
        std::string condition;
        for (const auto& name : plan.shapes[plan.cases[index].shape].nodes) {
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
    // A later measurement takes the place of the first, which was suspect.
    void add(const std::string& node, Series series, Pairs context) {
        context.insert(context.begin(), {"node", node});
        const auto [known, is_new] =
            contexts_.try_emplace(context, static_cast<std::uint32_t>(contexts_.size()));
        if (is_new) history_.contexts.push_back(std::move(context));
        series.points[0].context = known->second;
        const auto [place, fresh] = places_.try_emplace(series.key.joined(), places_.size());
        if (fresh) history_.series.emplace_back();
        history_.series[place->second] = std::move(series);
    }

    const Report& report_;
    History history_;
    std::map<std::string, const NodeVerdict*> verdicts_;
    std::map<Pairs, std::uint32_t> contexts_;
    std::map<std::string, std::size_t> places_;
};

}  // namespace

bool is_peer_comparison_failure(const std::string& reason) {
    return reason.find("its peers") != std::string::npos;
}

History peer_history_entry_of(const Report& report) {
    Writer writer(report);
    for (const NodeFigure& figure : figures_in(report)) {
        const std::string condition = writer.condition_of(figure.index);
        writer.add_of_case(figure.index, figure.part,
                           {figure.kind, figure.metric->better, true, {{*figure.metric->value}}},
                           condition.empty() ? Pairs() : Pairs{{usable_as_peer_key, condition}});
    }
    // A context is kept only beside a figure, so traits go with the runtime.
    for (const NodeVersions& traits : versions_in(report)) {
        const Metric* runtime = report.cases[traits.index].find_metric("runtime");
        if (runtime == nullptr || !runtime->value || !writer.condition_of(traits.index).empty())
            continue;
        writer.add_of_case(traits.index, "",
                           {traits.kind, Better::lower, false, {{*runtime->value}}}, traits.values);
    }
    for (const NodeVerdict& node : report.nodes->nodes) writer.add_failures(node);
    return std::move(writer).finish();
}

}  // namespace daisyflow
