// Which series of a history a figure belongs to.
#pragma once

#include <string>

#include "model/history.h"
#include "model/report.h"

namespace daisyflow {

// A digest of what the case runs and on how much. The build and the software are left out: a change
// there is what a history is to show.
[[nodiscard]] std::string definition_of(const Plan& plan, const Case& one,
                                        const std::string& metric);

// `index` is the case's.
[[nodiscard]] SeriesKey key_of(const Report& report, std::size_t index, const Metric& metric);

}  // namespace daisyflow
