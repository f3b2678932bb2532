// Which series of a history a figure belongs to.
#pragma once

#include <string>
#include <string_view>

#include "model/run_history.h"
#include "model/run_report.h"

namespace daisyflow {

// A digest of what the case runs, on how much, and how the metric is read. It is the same however
// the workflow spells that. The build and the software are left out: a change there is what a
// history is to show. So is what the case's normalised_id holds.
[[nodiscard]] std::string measurement_digest(const Plan& plan, const Case& one,
                                             const std::string& metric);

// The digest that older history files have in its place. It follows the workflow's spelling, and
// lacks `warmup`, `exclusive` and where a figure is read from.
[[nodiscard]] std::string legacy_definition_digest(const Plan& plan, const Case& one,
                                                   const std::string& metric);

// Whether a stored digest is one of those.
[[nodiscard]] bool is_legacy_definition_digest(std::string_view digest);

// legacy_definition_digest the case as it is spelled, and in the most common other spellings.
[[nodiscard]] Strings legacy_definition_digests(const Plan& plan, const Case& one,
                                                const std::string& metric);

// `index` is the case's.
[[nodiscard]] SeriesKey key_of(const Report& report, std::size_t index, const Metric& metric);

// The key in the form in which two of one series are equal, but for a printed unit.
[[nodiscard]] SeriesKey normalised_key(SeriesKey key);

}  // namespace daisyflow
