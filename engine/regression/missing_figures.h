// Finds the figures that a run lacks, the cases that were removed from its workflow, and the
// figures that start a new series.
//
// The baseline here is the history without later commits and without old commits that were run
// again. For a clean checkout it also leaves out the runs with uncommitted changes.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "model/run_history.h"
#include "model/run_report.h"

namespace daisyflow {

// Whether the case was skipped, or passed without a figure that its benchmark watches.
[[nodiscard]] bool lacks_figures(const Report& report, std::size_t index);

// The figures that these cases lack, but that the baseline has had since its last accepted run.
[[nodiscard]] std::vector<MissingFigure> unmeasured_figures(const Report& report,
                                                            const std::vector<std::size_t>& cases,
                                                            const History& history);

// The cases and watched figures of the baseline's latest complete run that the workflow no longer
// has. Local runs and those on a cluster are compared only with their own kind.
[[nodiscard]] std::vector<MissingFigure> removed_figures(const Report& report,
                                                         const History& history);

// A figure that the baseline has only in another series.
struct NewSeries {
    std::size_t index = 0;  // of the case
    const Metric* metric = nullptr;
    std::string difference;  // such as "definition", or "hardware and source"
};

[[nodiscard]] std::vector<NewSeries> new_series(const Report& report,
                                                const std::vector<std::size_t>& cases,
                                                const History& history);

}  // namespace daisyflow
