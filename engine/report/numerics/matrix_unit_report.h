// What was found out about matrix units, for a terminal, as JSON, and as a case's features.
#pragma once

#include <string>

#include "base/named_values.h"
#include "kernels/numerics/model_fit_to_recording.h"

namespace daisyflow {

// The model's parameters, then the properties that were seen on the unit.
[[nodiscard]] Pairs all_features(const numerics::UnitAnalysis& analysis);

// The few that a workflow's report shows, as "cuda.fp16.block_width", and the fingerprints.
[[nodiscard]] Pairs case_features(const numerics::NodeAnalysis& node);

// Eight hex digits that depend on the instructions and their results, and on nothing else. Several
// GPUs that compute alike have the fingerprint of one.
[[nodiscard]] std::string fingerprint_of(const std::vector<numerics::DeviceAnalysis>& devices);

// One for each unit that its model does not predict.
[[nodiscard]] Strings mismatch_warnings(const numerics::NodeAnalysis& node);

[[nodiscard]] std::string text_findings(const numerics::NodeAnalysis& node);
[[nodiscard]] std::string json_findings(const numerics::NodeAnalysis& node);

[[nodiscard]] std::string text_fit(const numerics::Recording& recording, const numerics::Fit& fit);
[[nodiscard]] std::string json_fit(const numerics::Recording& recording, const numerics::Fit& fit);

}  // namespace daisyflow
