// Formats the analysis of matrix units as text, as JSON and as the features of a case.
#pragma once

#include <string>

#include "base/named_values.h"
#include "kernels/numerics/model_fit_to_recording.h"

namespace daisyflow {

// Returns the model's parameters, then the properties that were observed on the unit.
[[nodiscard]] Pairs all_features(const numerics::UnitAnalysis& analysis);

// Returns the fingerprints and the few features that a workflow's report shows, such as
// "cuda.fp16.block_width".
[[nodiscard]] Pairs case_features(const numerics::NodeAnalysis& node);

// Eight hex digits that depend on the instructions and their results, and on nothing else. Several
// GPUs that compute alike have the fingerprint of one.
[[nodiscard]] std::string fingerprint_of(const std::vector<numerics::DeviceAnalysis>& devices);

// Returns a warning for each unit whose results its model does not predict.
[[nodiscard]] Strings mismatch_warnings(const numerics::NodeAnalysis& node);

[[nodiscard]] std::string text_findings(const numerics::NodeAnalysis& node);
[[nodiscard]] std::string json_findings(const numerics::NodeAnalysis& node);

[[nodiscard]] std::string text_fit(const numerics::Recording& recording, const numerics::Fit& fit);
[[nodiscard]] std::string json_fit(const numerics::Recording& recording, const numerics::Fit& fit);

}  // namespace daisyflow
