#include "programs/nvml/gpu_health.h"

#include <array>

namespace daisyflow {
namespace {

template <typename... Arguments>
std::string text_of(const Nvml& nvml, const char* function, Arguments... arguments) {
    constexpr unsigned size = 96;
    std::array<char, size + 1> text{};
    return nvml.call(function, arguments..., text.data(), size) == 0 ? text.data() : "";
}

// Both those since the driver was loaded, and those of the GPU's whole life.
void add_error_counts(const Nvml& nvml, Nvml::Gpu gpu, Pairs& health) {
    for (const auto& [prefix, counter] : Named<int>{{"", 0}, {"lifetime_", 1}}) {
        for (const auto& [name, type] :
             Named<int>{{"corrected_errors", 0}, {"uncorrected_errors", 1}}) {
            const double count =
                nvml.read<unsigned long long>("nvmlDeviceGetTotalEccErrors", gpu, type, counter);
            if (!std::isnan(count))
                health.emplace_back(prefix + name, fmt::format("{:.0f}", count));
        }
    }
    health.emplace_back("persistence",
                        nvml.read<int>("nvmlDeviceGetPersistenceMode", gpu) == 1 ? "on" : "off");
}

// From Ampere on a GPU replaces rows of its memory; before that it retired pages.
Pairs::value_type repairs_of(const Nvml& nvml, Nvml::Gpu gpu, bool has_mig) {
    unsigned after_corrected = 0;
    unsigned after_uncorrected = 0;
    unsigned is_pending = 0;
    unsigned has_failed = 0;
    const int status = nvml.call("nvmlDeviceGetRemappedRows", gpu, &after_corrected,
                                 &after_uncorrected, &is_pending, &has_failed);
    if (status == 0) {
        const char* const state = is_pending != 0 ? "pending" : "none due";
        return {"row_remapping", has_failed != 0 ? "failed" : state};
    }
    // No GPU that has MIG retires pages.
    if (has_mig) return {"row_remapping", "unknown: NVML does not report them under MIG"};
    if (nvml.call("nvmlDeviceGetRetiredPagesPendingStatus", gpu, &is_pending) == 0)
        return {"page_retirement", is_pending != 0 ? "pending" : "none due"};
    return {"row_remapping", "unknown: NVML says " + nvml.describe(status)};
}

}  // namespace

Pairs gpu_health(const Nvml& nvml, const std::string& address) {
    Nvml::Gpu gpu = nullptr;
    const int status = nvml.call("nvmlDeviceGetHandleByPciBusId_v2", address.c_str(), &gpu);
    if (status == Nvml::no_permission || status == Nvml::not_found) return {};
    if (status != 0) return {{"trouble", "NVML says " + nvml.describe(status)}};
    int has_ecc = 0;
    int after_reboot = 0;
    const int ecc_status = nvml.call("nvmlDeviceGetEccMode", gpu, &has_ecc, &after_reboot);
    if (ecc_status == Nvml::gpu_is_lost || ecc_status == Nvml::reset_required)
        return {{"trouble", "NVML says " + nvml.describe(ecc_status)}};

    const std::string vbios = text_of(nvml, "nvmlDeviceGetVbiosVersion", gpu);
    Pairs health{{"name", text_of(nvml, "nvmlDeviceGetName", gpu)},
                 {"uuid", text_of(nvml, "nvmlDeviceGetUUID", gpu)},
                 {"driver", text_of(nvml, "nvmlSystemGetDriverVersion")},
                 {"vbios", vbios.empty() ? "unknown: NVML does not give it" : vbios}};
    unsigned is_split = 0;
    unsigned after_reset = 0;
    const bool has_mig =
        nvml.call("nvmlDeviceGetMigMode", gpu, &is_split, &after_reset) == 0 && is_split != 0;
    if (has_mig) health.emplace_back("mig", "on");
    if (ecc_status == 0) {
        health.emplace_back("ecc", has_ecc != 0 ? "on" : "off");
        if (has_ecc != 0) add_error_counts(nvml, gpu, health);
    } else {
        health.emplace_back("ecc", ecc_status == Nvml::not_supported
                                       ? "unknown: it has no ECC"
                                       : "unknown: NVML says " + nvml.describe(ecc_status));
    }
    health.push_back(repairs_of(nvml, gpu, has_mig));
    std::erase_if(health, [](const auto& fact) { return fact.second.empty(); });
    return health;
}

}  // namespace daisyflow
