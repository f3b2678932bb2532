// Matches the name that an admin wrote for a processor with the name that a node reports.
#pragma once

#include <string>

#include "hardware/cpu_identity.h"

namespace daisyflow {

enum class NameMatch { same, different, unknown };

[[nodiscard]] NameMatch compare_cpu(const std::string& stated, const CpuIdentity& found,
                                    const Specifications& known);

// Gives "gpu" or "npu", or an empty text for a name that is not recognised.
[[nodiscard]] std::string kind_of_accelerator(const std::string& stated,
                                              const Specifications& known);

// `stated` may be as short as a type of Slurm's: "a10", "nvidia_h100_80gb_hbm3", or "gpu" for any.
[[nodiscard]] bool matches_gpu_name(const std::string& stated, const std::string& found,
                                    const Specifications& known);

// The name that hardware/devices/pci_usb_scan.h has for this NPU; empty if it is none of them.
[[nodiscard]] std::string npu_named(const std::string& stated);

// One name for each of "arm64" and "aarch64", "amd64" and "x86_64".
[[nodiscard]] std::string canonical_architecture(const std::string& name);

}  // namespace daisyflow
