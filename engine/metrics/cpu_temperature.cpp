#include "metrics/cpu_temperature.h"

#include <algorithm>
#include <cstdlib>

#include "base/regex_and_glob.h"
#include "base/text.h"
#include "base/units.h"
#include "hardware/cpu_identity.h"
#include "process/signals.h"

namespace daisyflow {
namespace {

// A Raspberry Pi's firmware sets the clock itself. In hex, its four lowest bits hold for this
// moment: too little voltage, a capped clock, throttling, and the soft limit of temperature.
const Path firmware_flags = "sys/devices/platform/soc/soc:firmware/get_throttled";

constexpr const char* no_thermometer =
    "sysfs has no sensor of the CPU; load coretemp or k10temp, or ask the BMC";

std::vector<Path> entries_of(const Path& folder, const char* label, const char* pattern) {
    const Pattern wanted(pattern);
    std::vector<Path> found;
    for (const std::string& name : list_directory(system_root() / folder)) {
        if (wanted.found_in(lower_case(system_value(folder / name / label))))
            found.push_back(folder / name);
    }
    return found;
}

std::vector<Path> find_thermometers() {
    std::vector<Path> files;
    // The first sensor of each is that of a whole package.
    for (const Path& chip :
         entries_of("sys/class/hwmon", "name", "^(coretemp|k10temp|zenpower|apm_xgene)$"))
        files.push_back(chip / "temp1_input");
    for (const Path& zone : entries_of("sys/class/thermal", "type", "cpu.*therm|^x86_pkg_temp$"))
        files.push_back(zone / "temp");
    return files;
}

bool is_raised(const Path& alarm) {
    const unsigned long flags = std::strtoul(system_value(alarm).c_str(), nullptr, 16);
    return (alarm == firmware_flags ? flags & 0xfU : flags) != 0;
}

}  // namespace

CpuThermalSensors::CpuThermalSensors() : thermometers_(find_thermometers()) {
    for (const Path& cooling_device :
         entries_of("sys/class/thermal", "type", "^(thermal-)?cpufreq-"))
        alarms_.push_back(cooling_device / "cur_state");
    if (!system_value(firmware_flags).empty()) alarms_.push_back(firmware_flags);
    const Path cpus = "sys/devices/system/cpu";
    for (const std::string& cpu : list_directory(system_root() / cpus)) {
        for (const char* name : {"core_throttle_total_time_ms", "package_throttle_total_time_ms"}) {
            const Path file = cpus / cpu / "thermal_throttle" / name;
            if (const auto start = parse_number(system_value(file)))
                counters_.emplace_back(file, *start);
        }
    }
}

std::string CpuThermalSensors::why_not() const {
    return thermometers_.empty() && alarms_.empty() && counters_.empty() ? no_thermometer : "";
}

void CpuThermalSensors::sample() {
    for (const Path& file : thermometers_) {
        if (const auto thousandths = parse_number(system_value(file)))
            hottest_ = std::max(hottest_.value_or(*thousandths / 1000), *thousandths / 1000);
    }
    ++samples_;
    if (std::ranges::any_of(alarms_, is_raised)) ++alarmed_;
}

std::optional<double> CpuThermalSensors::overheated(double seconds) const {
    if (counters_.empty() && (alarms_.empty() || samples_ == 0)) return std::nullopt;
    double share = samples_ > 0 ? alarmed_ / samples_ : 0;
    // Intel's counters include a period of throttling only once it is over.
    if (!counters_.empty()) sleep_unless_stopped(1);
    for (const auto& [file, start] : counters_) {
        const double milliseconds = parse_number(system_value(file)).value_or(start) - start;
        share = std::max(share, milliseconds / 1000 / seconds);
    }
    return std::min(share, 1.0);
}

Reading CpuThermalSensors::final_reading(double seconds) const {
    Reading reading{"thermal"};
    if (hottest_) {
        reading.figures.emplace_back("temperature", *hottest_);
    } else {
        reading.reasons.emplace_back("temperature", no_thermometer);
    }
    if (const auto share = overheated(seconds)) {
        reading.figures.emplace_back("overheated", *share);
    } else {
        reading.reasons.emplace_back(
            "overheated",
            "sysfs does not say when this CPU is throttled; see its sag, or ask the BMC");
    }
    return reading;
}

Source thermal_source() {
    return {{"thermal"}, [](const Environment&) { return CpuThermalSensors().why_not(); }};
}

}  // namespace daisyflow
