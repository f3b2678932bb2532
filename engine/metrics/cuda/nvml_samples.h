// What daisyflow-nvml writes, and the figures that follow from it for a repetition.
#pragma once

#include <cmath>
#include <cstdint>
#include <vector>

#include "metrics/meter_interface.h"

namespace daisyflow {

// Written as it lies in memory: both ends are one build on one machine. Values are in base units,
// and NaN where the GPU does not report them.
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

    // For how long these have held the clock down since the driver was loaded. Read only on
    // request.
    double power_limited = NAN;
    double heat_limited = NAN;
};

// The pace of the energy counter.
inline constexpr double nvml_sample_seconds = 0.1;

// A step of the energy counter straddles each end of a stretch, and can only be shared out evenly.
inline constexpr double shortest_for_energy = 2;

// From start() to stop(), by steady_time().
struct TimeInterval {
    double start = 0;
    double stop = 0;
};

// Stretches with only short pauses between them count as one.
[[nodiscard]] double mean_length(const std::vector<TimeInterval>& intervals);

// Whether every GPU's energy counter has stepped since `time`, or does not exist.
[[nodiscard]] bool energy_is_known_at(const std::vector<NvmlSample>& samples, double time);

// The samples are in the order of time. Energy is given only if the stretches' mean_length() is
// `shortest` or more. The power sensor lags, so for shorter ones it is read only if they and the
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
