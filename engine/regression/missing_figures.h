// Finds the figures that a run lacks, the cases that were removed from its workflow, and the
// figures that start a new series.
//
// The baseline here is the history without later commits and without old commits that were run
// again. For a clean checkout it also leaves out the runs with uncommitted changes.
#pragma once

#include "regression/metric_changes.h"
#include "regression/missing_figure_warnings.h"
#include "store/history_edits.h"

namespace daisyflow {

// Whether the case was skipped, lacks a figure that its benchmark watches, or has one without a
// baseline. Most runs have no such case, and then the history is not read a second time.
[[nodiscard]] bool needs_lookup(const Report& report, std::size_t index);

// The figures that these cases lack, but that the baseline has had since its last accepted run
// and since the case was last accepted.
[[nodiscard]] std::vector<MissingFigure> unmeasured_figures(const Report& report,
                                                            const CaseIndices& cases,
                                                            const History& history,
                                                            const AcceptedCases& accepted = {});

// The cases and watched figures of the baseline's latest complete run that the workflow no longer
// has. Local runs and those on a cluster are compared only with their own kind.
[[nodiscard]] std::vector<MissingFigure> removed_figures(const Report& report,
                                                         const History& history);

// Gives a reason to each figure that the baseline has only in another series. Adds the cases with
// such a watched figure by what differs, such as "definition" or "hardware and source".
void note_new_series(Report& report, const CaseIndices& cases, const History& history,
                     CaseGroups& cases_by_difference);

}  // namespace daisyflow
