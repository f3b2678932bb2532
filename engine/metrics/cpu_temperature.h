// The source `thermal`: the CPU's temperature, and whether heat held its clock down, from sysfs.
#pragma once

#include <optional>
#include <vector>

#include "metrics/source.h"

namespace daisyflow {

// Gives `temperature` and `overheated`, for all of the node's processors together.
class CpuThermalSensors {
public:
    CpuThermalSensors();

    // The cause and the remedy; empty if it can give either key.
    [[nodiscard]] std::string why_not() const;

    // Call this often while they are loaded.
    void sample();

    // Call this when the load has ended, with its duration. It may wait for a second.
    [[nodiscard]] Reading final_reading(double seconds) const;

private:
    [[nodiscard]] std::optional<double> overheated(double seconds) const;

    std::vector<Path> thermometers_;
    std::vector<Path> alarms_;                       // each is 0 unless the clock is held down
    std::vector<std::pair<Path, double>> counters_;  // milliseconds throttled, and the first value
    std::optional<double> hottest_;
    double samples_ = 0;
    double alarmed_ = 0;
};

}  // namespace daisyflow
