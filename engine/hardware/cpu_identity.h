// The CPU and the system of the machine that this process runs on.
#pragma once

#include <string>
#include <string_view>

#include "base/files.h"
#include "model/processor_specification.h"

namespace daisyflow {

// "/", where proc/ and sys/ lie. DAISYFLOW_SYSTEM_ROOT names another, to describe a node in a test.
[[nodiscard]] Path system_root();

// The trimmed text of a file below that; empty if it cannot be read.
[[nodiscard]] std::string system_value(const Path& relative);

struct CpuIdentity {
    std::string name;  // the model, or on Arm the board; empty where the system gives neither
    std::string core;  // the design: "AuthenticAMD 25 17", or on Arm "0x41 0xd08"

    [[nodiscard]] std::string describe() const { return name.empty() ? "Arm core " + core : name; }
};

[[nodiscard]] CpuIdentity this_cpu();

// By its name; for a CPU without one, what the site calls it (`stated`) if that has such cores;
// else the design of its cores, which has no clock. Null if not even that is known.
[[nodiscard]] const Specification* specification_of(const CpuIdentity& cpu,
                                                    const Specifications& known,
                                                    std::string_view stated = "");

// cpu, governor ("none" where the clock is not the system's to set) and kernel.
[[nodiscard]] Pairs node_circumstances(const CpuIdentity& cpu, unsigned hardware_thread);

}  // namespace daisyflow
