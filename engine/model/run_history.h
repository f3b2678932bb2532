// A workflow's past runs as series, and what a new figure is found to be against them.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/named_values.h"
#include "model/metric_catalogue.h"

namespace daisyflow {

// Runs share a history if they agree in all of this.
struct HistoryKey {
    std::string project;
    std::string workflow;
    std::string branch;
};

enum class ChangeKind { inconclusive, unchanged, improved, regressed };

inline constexpr std::array<std::string_view, 4> change_kind_names{"inconclusive", "unchanged",
                                                                   "improved", "regressed"};

[[nodiscard]] inline std::string_view name_of(ChangeKind finding) {
    return change_kind_names.at(static_cast<std::size_t>(finding));
}

// Figures belong to one series if they agree in all of this.
struct SeriesKey {
    std::string case_id;
    std::string metric;
    std::string unit;
    std::string source;
    std::string hardware;
    std::string definition;  // a digest of what was run

    bool operator==(const SeriesKey&) const = default;

    [[nodiscard]] std::string joined() const {
        return case_id + '\n' + metric + '\n' + unit + '\n' + source + '\n' + hardware + '\n' +
               definition;
    }
};

struct Point {
    double value = 0;
    ChangeKind finding = ChangeKind::inconclusive;  // as it was judged then
    bool is_accepted = false;                       // as the new normal
    std::uint32_t run = 0;                          // in History::runs
    std::uint32_t context = 0;                      // in History::contexts
};

struct Series {
    SeriesKey key;
    Better better = Better::unknown;
    bool is_watched = false;    // it can raise an alarm
    std::vector<Point> points;  // the oldest first

    // Other digests under which earlier runs may have stored the same measurement.
    Strings former_definitions;
};

struct PastRun {
    std::string id;
    double created = 0;
    bool is_accepted = false;
    bool is_complete = true;  // it had all of its workflow's cases, and they passed
};

// What one run adds to a history is a history of one run.
struct History {
    HistoryKey lineage;
    std::vector<PastRun> runs;
    std::vector<Pairs> contexts;  // the node and the circumstances, the commit among them
    std::vector<Series> series;
};

// Between the last point of one level and the first of the next.
struct SuspectedCauses {
    std::string last_good;  // commits; empty where they are not known
    std::string first_bad;
    std::string first_run;
    Strings also_changed;  // "kernel: 6.1 to 6.8"
};

// One metric of one case, against its history. Changes are relative to the baseline.
struct MetricChange {
    std::string metric;
    ChangeKind finding = ChangeKind::inconclusive;
    std::string reason;  // why it is inconclusive
    std::optional<double> baseline;
    std::size_t runs = 0;  // that the baseline rests on
    std::optional<double> change;
    std::optional<double> margin;      // half the width of the change's interval
    std::optional<double> detectable;  // the smallest change that one run could have shown
    std::size_t changed_runs = 1;  // the latest ones, this among them, that `change` is the mean of
    bool is_drift = false;         // the change came gradually
    bool is_suspect = false;       // it is inconclusive, but large enough to be named
    bool is_watched = false;
    bool was_measured_again = false;
    std::optional<double> second;  // the value that was measured last
    bool is_confirmed = false;
    SuspectedCauses culprits;
};

// A watched figure that the history has, and this run has not.
struct MissingFigure {
    std::string case_id;
    std::string metric;  // empty: all of the case's
    std::string reason;
    bool is_removed = false;  // from the workflow; else it should have been measured
};

using MetricChanges = std::vector<std::vector<MetricChange>>;  // by case

}  // namespace daisyflow
