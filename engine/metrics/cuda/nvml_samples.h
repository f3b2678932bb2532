// What daisyflow-nvml writes, and the figures that follow from it for a repetition.
#pragma once

#include <cmath>
#include <cstdint>
#include <vector>

#include "metrics/meter_interface.h"

namespace daisyflow {

// This is sent as raw bytes, because both sides are the same build on one machine. Values are in
// base units, and NaN if the GPU does not report them.
struct NvmlSample {
    double time = 0;      // by steady_time()
    double energy = NAN;  // since the driver was loaded; it moves in steps, about 10 a second
    double power = NAN;
    double frequency = NAN;
    double memory_frequency = NAN;
    double temperature = NAN;
    std::int32_t clock_reasons = -1;  // NVML's bits; negative if unknown
    std::uint16_t gpu = 0;            // from 0 to gpus - 1
    std::uint16_t gpus = 1;

    // How long each cause has throttled the GPU since the driver was loaded. Read only on request.
    double power_limited = NAN;
    double heat_limited = NAN;
};

// The energy counter changes about this often.
inline constexpr double nvml_sample_seconds = 0.1;

// Shorter intervals get no energy, because the counter's step at each end must be interpolated.
inline constexpr double shortest_for_energy = 2;

// From start() to stop(), by steady_time().
struct TimeInterval {
    double start = 0;
    double stop = 0;
};

// Intervals with only short pauses between them count as one.
[[nodiscard]] double mean_length(const std::vector<TimeInterval>& intervals);

// Whether every GPU's energy counter has stepped since `time`, or does not exist.
[[nodiscard]] bool energy_is_known_at(const std::vector<NvmlSample>& samples, double time);

// The samples must be in time order. Energy is given only if the intervals' mean_length() is at
// least `shortest`. The power sensor lags, so for shorter intervals it is used only if they and the
// `earlier` ones have kept the GPU busy for a while.
[[nodiscard]] Reading summarise_nvml(const std::vector<NvmlSample>& samples,
                                     const std::vector<TimeInterval>& intervals, double shortest,
                                     const std::vector<TimeInterval>& earlier = {});

// The warning and the circumstance, if any GPU was throttled. Each list has a sample of each GPU.
[[nodiscard]] Reading throttling_between(const std::vector<NvmlSample>& before,
                                         const std::vector<NvmlSample>& after);

// No figure, and this reason for each.
[[nodiscard]] Reading no_nvml_reading(const std::string& reason);

}  // namespace daisyflow
