#include "metrics/cuda/nvml_samples.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>

#include "base/text.h"

namespace daisyflow {
namespace {

using Series = std::vector<NvmlSample>;  // of one GPU

// A sample further than this from an interval says nothing about it.
constexpr double stale_seconds = 0.5;

constexpr double sensor_lag_seconds = 0.4;

// NVML's other reasons (idle, clocks set by the administrator, sync boost) are no throttling.
constexpr std::array<std::pair<std::int32_t, const char*>, 5> throttles{{{0x4, "power limit"},
                                                                         {0x8, "hardware slowdown"},
                                                                         {0x20, "temperature"},
                                                                         {0x40, "overheating"},
                                                                         {0x80, "power brake"}}};

// A healthy GPU under load may well be at its power limit, and at none of the others.
constexpr std::int32_t power_limit = 0x4;
constexpr std::int32_t heat_limit = 0x20;

// NVML may also raise this one while the clocks change. Where heat or the power brake is the cause,
// it raises their own bits too.
constexpr std::int32_t hardware_slowdown = 0x8;

// From this length on, the steps of the energy counter at its ends are 1% of an interval at most.
constexpr double shortest_for_exact_energy = 10;

std::map<int, Series> by_gpu(const std::vector<NvmlSample>& samples) {
    std::map<int, Series> all;
    for (const auto& sample : samples) all[sample.gpu].push_back(sample);
    return all;
}

// The counter at `time`, between the steps on either side; NaN if one of them was not seen.
double energy_at(const Series& series, double time) {
    double earlier_time = series.front().time;
    double earlier = series.front().energy;
    if (time < earlier_time) return NAN;
    for (std::size_t i = 1; i < series.size(); ++i) {
        if (series[i].energy == earlier || std::isnan(series[i].energy)) continue;
        const double stepped = (series[i - 1].time + series[i].time) / 2;
        if (stepped >= time) {
            return std::lerp(earlier, series[i].energy,
                             (time - earlier_time) / (stepped - earlier_time));
        }
        earlier_time = stepped;
        earlier = series[i].energy;
    }
    return NAN;
}

// Those inside the intervals; an interval that falls between two samples gets the nearer.
Series samples_during(const Series& series, const std::vector<TimeInterval>& intervals) {
    Series chosen;
    for (const TimeInterval& interval : intervals) {
        const auto first = std::ranges::lower_bound(series, interval.start, {}, &NvmlSample::time);
        const auto last = std::ranges::upper_bound(series, interval.stop, {}, &NvmlSample::time);
        chosen.insert(chosen.end(), first, last);
        if (first != last) continue;
        const double before = first == series.begin() ? INFINITY : interval.start - first[-1].time;
        const double after = last == series.end() ? INFINITY : last->time - interval.stop;
        if (std::min(before, after) < stale_seconds)
            chosen.push_back(before < after ? first[-1] : *last);
    }
    return chosen;
}

double seconds_since(const std::vector<TimeInterval>& intervals, double since) {
    double seconds = 0;
    for (const auto& [start, stop] : intervals)
        seconds += std::max(stop, since) - std::max(start, since);
    return seconds;
}

double mean_of(const Series& series, double NvmlSample::*field) {
    double sum = 0;
    double count = 0;
    for (const auto& sample : series) {
        if (std::isnan(sample.*field)) continue;
        sum += sample.*field;
        ++count;
    }
    return count > 0 ? sum / count : NAN;
}

// The share of samples that were throttled for a reason that is not `ignored`. Adds to `causes`.
double throttled_share(const Series& series, Strings& causes, std::int32_t ignored = 0) {
    double throttled = 0;
    double known = 0;
    for (const auto& sample : series) {
        if (sample.clock_reasons < 0) continue;
        bool is_throttled = false;
        for (const auto& [bit, cause] : throttles) {
            if ((sample.clock_reasons & bit & ~ignored) == 0) continue;
            is_throttled = true;
            if (!contains(causes, cause)) causes.emplace_back(cause);
        }
        throttled += is_throttled ? 1 : 0;
        ++known;
    }
    return known > 0 ? throttled / known : NAN;
}

// Over several GPUs, energy and power add up; of the rest the highest counts, as some may be idle.
struct Summary {
    double energy = 0;
    double power = 0;
    double frequency = NAN;
    double memory_frequency = NAN;
    double temperature = NAN;
    double throttled = NAN;
    double overheated = NAN;
    Strings causes;

    void add(const Series& series, const Series& during,
             const std::vector<TimeInterval>& intervals) {
        for (const TimeInterval& interval : intervals)
            energy += energy_at(series, interval.stop) - energy_at(series, interval.start);
        power += mean_of(during, &NvmlSample::power);
        frequency = std::fmax(frequency, mean_of(during, &NvmlSample::frequency));
        memory_frequency =
            std::fmax(memory_frequency, mean_of(during, &NvmlSample::memory_frequency));
        for (const auto& sample : during) temperature = std::fmax(temperature, sample.temperature);
        throttled = std::fmax(throttled, throttled_share(during, causes));
        overheated =
            std::fmax(overheated, throttled_share(during, causes, power_limit | hardware_slowdown));
    }
};

void warn_of_throttling(const Strings& causes, Reading& reading) {
    if (causes.empty()) return;
    reading.circumstances.emplace_back("throttled", join(causes, ", "));
    reading.warnings.push_back(fmt::format(
        "the GPU was throttled ({}), so it ran below its full clock", join(causes, ", ")));
}

}  // namespace

Reading throttling_between(const std::vector<NvmlSample>& before,
                           const std::vector<NvmlSample>& after) {
    // The causes without a counter last long enough to show after the program's end.
    Series series = after;
    for (std::size_t i = 0; i < std::min(before.size(), after.size()); ++i) {
        if (after[i].power_limited > before[i].power_limited)
            series.push_back({.clock_reasons = power_limit});
        if (after[i].heat_limited > before[i].heat_limited)
            series.push_back({.clock_reasons = heat_limit});
    }
    Strings causes;
    // The clocks do change as a program ends.
    static_cast<void>(throttled_share(series, causes, hardware_slowdown));
    Reading reading{"nvml"};
    warn_of_throttling(causes, reading);
    return reading;
}

double mean_length(const std::vector<TimeInterval>& intervals) {
    constexpr double longest_pause = 0.1;  // of the interval before it
    double pieces = 1;
    for (std::size_t i = 1; i < intervals.size(); ++i) {
        const auto& [start, stop] = intervals[i - 1];
        if (intervals[i].start - stop > longest_pause * (stop - start)) ++pieces;
    }
    return seconds_since(intervals, 0) / pieces;
}

bool energy_is_known_at(const std::vector<NvmlSample>& samples, double time) {
    return std::ranges::all_of(by_gpu(samples), [&](const auto& gpu) {
        return std::isnan(gpu.second.back().energy) || !std::isnan(energy_at(gpu.second, time));
    });
}

Reading no_nvml_reading(const std::string& reason) {
    Reading reading{"nvml"};
    for (const char* key : {"energy", "power", "frequency", "memory_frequency", "temperature",
                            "throttled", "overheated"})
        reading.reasons.emplace_back(key, reason);
    return reading;
}

Reading summarise_nvml(const std::vector<NvmlSample>& samples,
                       const std::vector<TimeInterval>& intervals, double shortest,
                       const std::vector<TimeInterval>& earlier) {
    if (intervals.empty()) return no_nvml_reading("no part of the program was measured");
    const auto gpus = by_gpu(samples);
    Summary summary;
    bool is_stale = gpus.empty();
    for (const auto& [gpu, series] : gpus) {
        is_stale = is_stale || series.back().time < intervals.back().stop - stale_seconds;
        summary.add(series, samples_during(series, intervals), intervals);
    }
    if (is_stale) return no_nvml_reading("NVML stopped answering; see whether nvidia-smi works");

    const double seconds = seconds_since(intervals, 0);
    Reading reading{"nvml"};
    const auto give = [&](const char* key, double value) {
        if (std::isfinite(value)) {
            reading.figures.emplace_back(key, value);
        } else {
            reading.reasons.emplace_back(key, "this GPU does not report it through NVML");
        }
    };
    if (mean_length(intervals) < shortest) {
        reading.reasons.emplace_back(
            "energy", fmt::format("a GPU's energy counter moves only about ten times a second; "
                                  "make a repetition last {} s or more, without pauses",
                                  shortest_for_energy));
        const double since = intervals.back().stop - sensor_lag_seconds;
        if (seconds_since(intervals, since) + seconds_since(earlier, since) >
            sensor_lag_seconds / 2) {
            give("power", summary.power);
            reading.notes.emplace_back(
                "power",
                fmt::format("the mean of a sensor that lags by up to {} s", sensor_lag_seconds));
        } else {
            reading.reasons.emplace_back(
                "power",
                fmt::format("a GPU's power sensor lags; make a repetition last {} s or more",
                            sensor_lag_seconds));
        }
    } else {
        const bool is_counted = summary.energy > 0;
        give("energy", is_counted ? summary.energy : NAN);
        give("power", is_counted ? summary.energy / seconds : summary.power);
        if (is_counted && mean_length(intervals) < shortest_for_exact_energy) {
            const char* note =
                "the GPU's counter moves in steps of 0.1 s, so this can be off by 5%";
            reading.notes = {{"energy", note}, {"power", note}};
        }
    }
    give("frequency", summary.frequency);
    give("memory_frequency", summary.memory_frequency);
    give("temperature", summary.temperature);
    give("throttled", summary.throttled);
    give("overheated", summary.overheated);
    if (gpus.size() > 1)
        reading.circumstances.emplace_back("metered_gpus", std::to_string(gpus.size()));
    warn_of_throttling(summary.causes, reading);
    return reading;
}

}  // namespace daisyflow
