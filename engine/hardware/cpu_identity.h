// Reads /proc and /sys, and identifies the CPU of the machine that this process runs on.
#pragma once

#include <string>
#include <string_view>

#include "base/files.h"
#include "model/processor_specification.h"

namespace daisyflow {

// The folder that holds proc/ and sys/. It is "/" unless DAISYFLOW_SYSTEM_ROOT names another.
[[nodiscard]] Path system_root();

// The trimmed text of a file below that; empty if it cannot be read.
[[nodiscard]] std::string system_value(const Path& relative);

// The number that such a file starts with, such as 16 for "16.0 GT/s PCIe"; 0 if there is none.
[[nodiscard]] double system_number(const Path& relative);

// The first processor's value of a field in /proc/cpuinfo; empty if it has none.
[[nodiscard]] std::string cpuinfo_field(const std::string& name);

// Whether /proc/cpuinfo lists an x86 feature, such as "avx512f".
[[nodiscard]] bool has_cpu_flag(const std::string& flag);

struct CpuIdentity {
    std::string name;  // the model, or on Arm the board; empty where the system gives neither
    std::string core;  // the design: "AuthenticAMD 25 17", or on Arm "0x41 0xd08"

    [[nodiscard]] std::string describe() const { return name.empty() ? "Arm core " + core : name; }
};

[[nodiscard]] CpuIdentity this_cpu();

// Finds the specification by the CPU's name. For a CPU without a name it uses the name that the
// site `stated`, if that has the same cores. Otherwise it gives the design of the cores, which has
// no clock, or null.
[[nodiscard]] const Specification* specification_of(const CpuIdentity& cpu,
                                                    const Specifications& known,
                                                    std::string_view stated = "");

// Gives `cpu`, `kernel` and `governor`, which is "none" if the system does not set the clock.
[[nodiscard]] Pairs node_circumstances(const CpuIdentity& cpu, unsigned hardware_thread);

}  // namespace daisyflow
