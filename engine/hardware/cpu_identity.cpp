#include "hardware/cpu_identity.h"

#include <fmt/core.h>

#include "base/environment_variables.h"
#include "base/error.h"
#include "base/text.h"
#include "base/units.h"
#include "hardware/theoretical_ceilings.h"

namespace daisyflow {

Path system_root() {
    const std::string root = variable("DAISYFLOW_SYSTEM_ROOT");
    return root.empty() ? "/" : root;
}

std::string system_value(const Path& relative) {
    // This covers the first processor in /proc/cpuinfo. Reading it all is slow on a large node.
    constexpr std::size_t most_bytes = 4000;
    try {
        std::string text = read_if_present(system_root() / relative, 0, most_bytes).value_or("");
        std::erase(text, '\0');
        return std::string(trim(text));
    } catch (const SystemError&) {
        return "";
    }
}

double system_number(const Path& relative) {
    const std::string text = system_value(relative);
    return parse_number(text.substr(0, text.find(' '))).value_or(0);
}

std::string cpuinfo_field(const std::string& name) {
    for (const auto& line : split(system_value("proc/cpuinfo"), "\n")) {
        const auto colon = line.find(':');
        if (colon != std::string::npos && trim(line.substr(0, colon)) == name)
            return std::string(trim(line.substr(colon + 1)));
    }
    return "";
}

bool has_cpu_flag(const std::string& flag) {
    return contains(split(cpuinfo_field("flags"), " "), flag);
}

CpuIdentity this_cpu() {
    if (const std::string part = cpuinfo_field("CPU part"); !part.empty())
        return {system_value("sys/firmware/devicetree/base/model"),
                cpuinfo_field("CPU implementer") + " " + part};
    return {cpuinfo_field("model name"),
            join({cpuinfo_field("vendor_id"), cpuinfo_field("cpu family"), cpuinfo_field("model")},
                 " ")};
}

const Specification* specification_of(const CpuIdentity& cpu, const Specifications& known,
                                      std::string_view stated) {
    const Specification* named = find_specification(cpu.name, known);
    if (named != nullptr && !named->is_gpu) return named;
    const Specification* design = find_specification(cpu.core, known);
    const Specification* claimed = cpu.name.empty() ? find_specification(stated, known) : nullptr;
    return design != nullptr && claimed != nullptr && claimed->design == design->name ? claimed
                                                                                      : design;
}

Pairs node_circumstances(const CpuIdentity& cpu, unsigned hardware_thread) {
    const std::string governor = system_value(
        fmt::format("sys/devices/system/cpu/cpu{}/cpufreq/scaling_governor", hardware_thread));
    return {{"cpu", cpu.describe()},
            {"governor", governor.empty() ? "none" : governor},
            {"kernel", system_value("proc/sys/kernel/osrelease")}};
}

}  // namespace daisyflow
