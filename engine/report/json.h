// The JSON report, on one line. Users' scripts rely on its names, so add to them but change none.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "base/file_streaming.h"
#include "model/run_report.h"

namespace daisyflow {

void json_report(const Report& report, const Sink& sink);

// These give the members that the JSON of other commands shares with the report.
[[nodiscard]] nlohmann::ordered_json run_json(const RunSummary& summary);
[[nodiscard]] nlohmann::ordered_json case_json(const Plan& plan, const Case& one);

}  // namespace daisyflow
