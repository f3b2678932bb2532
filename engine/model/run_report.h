// A run as it stands: the plan with a result, final or not, for each build and case.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "model/result.h"
#include "model/result_list.h"
#include "model/run_plan.h"
#include "model/validation_result.h"

namespace daisyflow {

// How many cases have each status.
class Tally {
public:
    void add(Status status, std::size_t count = 1) {
        counts_.at(static_cast<std::size_t>(status)) += count;
    }
    [[nodiscard]] std::size_t of(Status status) const {
        return counts_.at(static_cast<std::size_t>(status));
    }
    [[nodiscard]] std::size_t total() const;
    [[nodiscard]] std::size_t settled() const;

    // Of the whole run: pending, running, passed, failed or cancelled.
    [[nodiscard]] Status overall_status() const;
    [[nodiscard]] int exit_status() const;

    // "7 passed, 1 failed".
    [[nodiscard]] std::string describe() const;

    // Of the counts of statuses alone.
    bool operator==(const Tally& other) const { return counts_ == other.counts_; }

    // These fail a run too, and are known once it has been judged.
    std::size_t regressions = 0;  // cases with a confirmed one
    bool lacks_baseline = false;  // on the branch that it was to be held against
    bool lacks_figures = false;   // it was to be a check, and watched figures were not measured

    // Of a validation, by Fitness. They alone then decide: a case may fail once on a sound node.
    std::array<std::size_t, node_status_names.size()> nodes{};

private:
    std::array<std::size_t, status_names.size()> counts_{};
};

// A case held against its baseline.
struct Comparison {
    std::size_t baseline = 0;  // a case
    std::optional<double> speedup;
    std::optional<double> efficiency;
};

// Made once, when a run finishes: the history moves on, but what was found then stays.
struct Evaluation {
    MetricChanges assessments;
    Strings warnings;
    std::optional<ValidationResult> nodes;
    std::vector<MissingFigure> missing;
};

struct Report {
    const Plan* plan = nullptr;
    std::string directory;
    std::vector<Result> builds;
    ResultList cases;
    std::vector<std::optional<Comparison>> comparisons;  // by case
    Tally tally;
    std::optional<Evaluation> evaluation;

    // Of a validation. Until it has finished, every node is untested.
    std::optional<ValidationResult> nodes;

    // Null where the metric had no history.
    [[nodiscard]] const MetricChange* find_metric_change(std::size_t index,
                                                         std::string_view metric) const;
    [[nodiscard]] Strings warnings() const;
};

// A run in one line.
struct RunSummary {
    std::string run;
    std::string workflow;
    double created = 0;
    std::string directory;
    Tally tally;
    Strings waiting;  // why what is pending has not started
    std::size_t resumptions = 0;
};

}  // namespace daisyflow
