#include "hardware/cpu_identity.h"

#include <fmt/core.h>

#include "base/environment_variables.h"
#include "base/error.h"
#include "base/text.h"
#include "hardware/theoretical_ceilings.h"

namespace daisyflow {

Path system_root() {
    const std::string root = variable("DAISYFLOW_SYSTEM_ROOT");
    return root.empty() ? "/" : root;
}

std::string system_value(const Path& relative) {
    // Of /proc/cpuinfo this is the first processor or two; the rest would take long on a large
    // node.
    constexpr std::size_t most_bytes = 4000;
    try {
        std::string text = read_if_present(system_root() / relative, 0, most_bytes).value_or("");
        std::erase(text, '\0');
        return std::string(trim(text));
    } catch (const SystemError&) {
        return "";
    }
}

CpuIdentity this_cpu() {
    Pairs fields;
    for (const auto& line : split(system_value("proc/cpuinfo"), "\n")) {
        const auto colon = line.find(':');
        if (colon != std::string::npos)
            fields.emplace_back(trim(line.substr(0, colon)), trim(line.substr(colon + 1)));
    }
    const auto field = [&](const char* name) {
        const std::string* value = lookup(fields, name);
        return value == nullptr ? "" : *value;
    };
    if (field("CPU part").empty())
        return {field("model name"),
                join({field("vendor_id"), field("cpu family"), field("model")}, " ")};
    return {system_value("sys/firmware/devicetree/base/model"),
            field("CPU implementer") + " " + field("CPU part")};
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
