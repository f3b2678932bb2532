// What NVML knows of a GPU's firmware and of errors in its memory.
#pragma once

#include <string>

#include "base/named_values.h"
#include "programs/nvml/nvml_loader.h"

namespace daisyflow {

// Under the names of docs/inventory.md, less the device's. Empty for a GPU that is another job's.
[[nodiscard]] Pairs gpu_health(const Nvml& nvml, const std::string& address);

}  // namespace daisyflow
