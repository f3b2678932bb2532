#include "validation/peer_history.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "base/text.h"
#include "model/history_series_key.h"
#include "validation/peer_history_entry.h"

namespace daisyflow {
namespace {

// Gives "zinnia1 numa:0" for "triad@zinnia/zinnia1 numa:0".
std::string place_in(const std::string& id) {
    return id.substr(id.find('/', id.rfind('@')) + 1);
}

void keep_later(std::string& known, const std::string& run) {
    if (run > known) known = run;
}

// Accepting a run replaces the figures only of the checks and the hardware that it measured.
std::string acceptance_scope(const Series& series) {
    return check_of(series.key.case_id) + '\n' + (series.is_watched ? series.key.hardware : "");
}

// By acceptance_scope(), the last accepted run.
std::map<std::string, std::string> acceptances_in(const std::vector<History>& histories) {
    std::map<std::string, std::string> accepted;
    for (const History& history : histories) {
        for (const Series& series : history.series) {
            for (const Point& point : series.points) {
                if (const PastRun& run = history.runs[point.run]; run.is_accepted)
                    keep_later(accepted[acceptance_scope(series)], run.id);
            }
        }
    }
    return accepted;
}

// Adds a figure's first pass since the run `start`, or the latest pass of versions.
void add_pass(const History& history, const Series& series, const std::string& start,
              PeerHistory::ByKind& passes) {
    FigureKind kind = series.key;
    kind.case_id = check_of(kind.case_id);
    const std::string place = place_in(series.key.case_id);
    for (const Point& point : series.points) {
        const std::string& run = history.runs[point.run].id;
        if (run < start || !is_a_pass(history, series, point)) continue;
        const PeerRecord pass{run, place.substr(0, place.find(' ')), point.value,
                              series.is_watched ? Pairs() : history.contexts[point.context]};
        PeerRecord& known = passes[kind.joined()].try_emplace(place, pass).first->second;
        if (series.is_watched ? run < known.run : run > known.run) known = pass;
        if (series.is_watched) return;
    }
}

void add_failure(const History& history, const Series& series,
                 std::map<std::string, EarlierFailures>& failures) {
    const Point& point = series.points.back();
    const PastRun& run = history.runs[point.run];
    EarlierFailure failure{run.id, history.lineage.workflow};
    for (const auto& [name, reason] : history.contexts[point.context]) {
        if (name == "reason" && (!run.is_accepted || is_peer_comparison_failure(reason)))
            failure.reasons.push_back(reason);
    }
    EarlierFailure& known = failures[place_in(series.key.case_id)][check_of(series.key.case_id)];
    if (failure.run >= known.run) known = std::move(failure);
}

// A later pass of the check clears a failure. So does a later pass of the whole workflow, from
// which the check may have been removed.
void forget_cleared(const History& history, const Series& series,
                    std::map<std::string, EarlierFailures>& failures) {
    const std::string place = place_in(series.key.case_id);
    for (const auto& node : split(place.substr(0, place.find(' ')), "+")) {
        const auto found = failures.find(node);
        if (found == failures.end()) continue;
        std::erase_if(found->second, [&](const auto& entry) {
            const bool is_same_check = entry.first == check_of(series.key.case_id);
            const auto is_later_pass = [&](const Point& point) {
                const PastRun& run = history.runs[point.run];
                return run.id > entry.second.run && (is_same_check || run.is_complete) &&
                       is_a_pass(history, series, point);
            };
            return (is_same_check || entry.second.workflow == history.lineage.workflow) &&
                   std::ranges::any_of(series.points, is_later_pass);
        });
    }
}

// A digest includes the workflow's folder only if the workflow is named after its file. Both forms
// are tried, so that a pass serves under any name.
Strings digests_of(const Plan& plan, std::size_t index, const std::string& metric) {
    Case one = plan.cases[index];
    Plan renamed{.workflow = plan.workflow,
                 .file = plan.file,
                 .workspace = plan.workspace,
                 .shapes = {plan.shapes[one.shape]},
                 .benchmarks = {plan.benchmark_of(one)}};
    one.benchmark = one.shape = 0;
    Strings digests;
    for (const std::string& name :
         {std::filesystem::path(plan.file).stem().string(), std::string("/")}) {
        renamed.workflow = name;
        add_new(digests, measurement_digest(renamed, one, metric));
        add_all_new(digests, legacy_definition_digests(renamed, one, metric));
    }
    return digests;
}

std::vector<PeerRecord> passes_like(const PeerHistory::ByKind& all, const Plan& plan,
                                    std::size_t index, FigureKind kind, bool wants_first) {
    if (all.empty()) return {};
    std::map<std::string, PeerRecord> by_place;
    for (const auto& digest : digests_of(plan, index, kind.metric)) {
        kind.definition = digest;
        const auto found = all.find(kind.joined());
        if (found == all.end()) continue;
        for (const auto& [place, pass] : found->second) {
            PeerRecord& known = by_place.try_emplace(place, pass).first->second;
            if (wants_first ? pass.run < known.run : pass.run > known.run) known = pass;
        }
    }
    std::vector<PeerRecord> passes;
    passes.reserve(by_place.size());
    for (auto& entry : by_place) passes.push_back(std::move(entry.second));
    return passes;
}

}  // namespace

bool is_a_pass(const History& history, const Series& series, const Point& point) {
    const std::string condition = value_in(history.contexts[point.context], usable_as_peer_key);
    return series.key.source != failure_source &&
           (condition.empty() ||
            (condition == if_accepted && history.runs[point.run].is_accepted)) &&
           !shows_no_work(series.better, point.value, series.key.unit);
}

bool is_relevant_history(const History& history, const Plan& plan) {
    std::set<std::string> nodes;
    for (const ClusterNode& node : plan.targets.at(0).pinned) nodes.insert(node.name);
    return history.lineage.branch == plan.lineage.branch ||
           std::ranges::any_of(history.contexts, [&](const Pairs& context) {
               return nodes.contains(value_in(context, "node"));
           });
}

std::string EarlierFailure::describe_unresolved() const {
    return fmt::format(
        "it failed in run {} ({}), and this run cannot show that it was repaired; validate it "
        "together with a node that passed",
        run, reasons.at(0));
}

PeerHistory::PeerHistory(const std::vector<History>& histories) {
    auto accepted = acceptances_in(histories);
    for (const History& history : histories) {
        std::string start;
        for (const PastRun& run : history.runs) keep_later(start, run.is_accepted ? run.id : "");
        for (const Series& series : history.series) {
            if (series.key.source == failure_source) add_failure(history, series, failures_);
            const std::string& of_scope = accepted[acceptance_scope(series)];
            // A run stores no versions for nodes that failed, so accepting it drops them all.
            add_pass(history, series, series.is_watched ? of_scope : std::max(start, of_scope),
                     series.is_watched ? figures_ : versions_);
        }
    }
    for (auto& entry : failures_)
        std::erase_if(entry.second, [](const auto& one) { return one.second.reasons.empty(); });
    for (const History& history : histories) {
        for (const Series& series : history.series) forget_cleared(history, series, failures_);
    }
}

std::vector<PeerRecord> PeerHistory::figures_like(const Plan& plan, std::size_t index,
                                                  const FigureKind& kind) const {
    return passes_like(figures_, plan, index, kind, true);
}

std::vector<PeerRecord> PeerHistory::versions_like(const Plan& plan, std::size_t index,
                                                   const FigureKind& kind) const {
    return passes_like(versions_, plan, index, kind, false);
}

const EarlierFailures& PeerHistory::failures_of(const std::string& node) const {
    static const EarlierFailures none;
    const auto found = failures_.find(node);
    return found == failures_.end() ? none : found->second;
}

const EarlierFailure* PeerHistory::failure_in(const Plan& plan, const std::string& node,
                                              const std::string& check) const {
    const EarlierFailures& failures = failures_of(node);
    if (const auto own = failures.find(check); own != failures.end()) return &own->second;
    for (const auto& entry : failures) {
        if (!has_check(plan, entry.first)) return &entry.second;
    }
    return nullptr;
}

}  // namespace daisyflow
