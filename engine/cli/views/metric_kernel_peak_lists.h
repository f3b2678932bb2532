// What `metrics`, `kernels` and `peak` print, as text or as JSON.
#pragma once

#include <string>

#include "hardware/theoretical_ceilings.h"

namespace daisyflow {

[[nodiscard]] std::string list_metrics(bool as_json);
[[nodiscard]] std::string list_kernels(bool as_json);
[[nodiscard]] std::string list_specifications(const Specifications& known, bool as_json);
[[nodiscard]] std::string list_ceilings(const Specification& specification,
                                        const HardwareInUse& usage, bool as_json);

}  // namespace daisyflow
