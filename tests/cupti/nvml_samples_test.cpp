// From NVML's samples to a repetition's figures.
#include "metrics/cuda/nvml_samples.h"

#include "tests/support/scratch.h"

namespace daisyflow::test {
namespace {

// Five seconds of a GPU that draws 100 W, and from second 1 to 3 draws 300 W at a lower clock.
std::vector<NvmlSample> samples_of_a_burst(std::uint16_t gpu = 0) {
    std::vector<NvmlSample> samples;
    for (int tick = 0; tick < 200; ++tick) {
        const double time = 0.025 * tick + 0.0125;
        const double step = std::floor(time * 10) / 10;
        const bool is_busy = time > 1 && time < 3;
        samples.push_back({.time = time,
                           .energy = 100 * step + 200 * std::clamp(step - 1, 0.0, 2.0),
                           .power = is_busy ? 300.0 : 100.0,
                           .frequency = is_busy ? 1.4e9 : 2e9,
                           .temperature = 40 + time,
                           .clock_reasons = is_busy && time > 2.5 ? 0x24 : 0x1,
                           .gpu = gpu});
    }
    return samples;
}

double figure(const Reading& reading, const char* key) {
    REQUIRE(lookup(reading.figures, key) != nullptr);
    return *lookup(reading.figures, key);
}

std::string reason(const Reading& reading, const char* key) {
    CHECK(lookup(reading.figures, key) == nullptr);
    REQUIRE(lookup(reading.reasons, key) != nullptr);
    return *lookup(reading.reasons, key);
}

}  // namespace

TEST_CASE("nvml: a repetition has the energy, clock and throttling of its own interval") {
    const Reading reading = summarise_nvml(samples_of_a_burst(), {{1, 3}}, 1);
    CHECK(figure(reading, "energy") == doctest::Approx(600));
    CHECK(figure(reading, "power") == doctest::Approx(300));
    CHECK(figure(reading, "frequency") == 1.4e9);
    CHECK(figure(reading, "temperature") == doctest::Approx(42.9875));
    CHECK(figure(reading, "throttled") == 0.25);
    CHECK(figure(reading, "overheated") == 0.25);
    CHECK(reading.circumstances == Pairs{{"throttled", "power limit, temperature"}});
    CHECK(reading.warnings.size() == 1);
    CHECK_HAS(reason(reading, "memory_frequency"), "does not report");
}

TEST_CASE("nvml: heat and the power brake are overheating, and a bare hardware slowdown is not") {
    const auto overheated = [](std::int32_t reasons) {
        auto samples = samples_of_a_burst();
        for (NvmlSample& sample : samples) sample.clock_reasons = reasons;
        const Reading reading = summarise_nvml(samples, {{1, 3}}, 1);
        CHECK(figure(reading, "throttled") == 1);
        return figure(reading, "overheated");
    };
    for (const std::int32_t reasons : {0x4, 0x8, 0xc}) CHECK(overheated(reasons) == 0);
    for (const std::int32_t reasons : {0x20, 0x48, 0x88}) CHECK(overheated(reasons) == 1);
    CHECK(throttling_between({{}}, {{.clock_reasons = 0x8}}).warnings.empty());
}

TEST_CASE("nvml: a short repetition has power but no energy, and being idle is no throttling") {
    const Reading reading = summarise_nvml(samples_of_a_burst(), {{0.501, 0.502}}, 1, {{0.1, 0.5}});
    CHECK_HAS(reason(summarise_nvml(samples_of_a_burst(), {{1, 1.05}}, 1), "power"), "lags");
    CHECK_HAS(reason(reading, "energy"), "make a repetition last 2 s or more");
    CHECK(figure(reading, "power") == 100);
    CHECK(figure(reading, "throttled") == 0);
    CHECK(reading.warnings.empty());
}

TEST_CASE("nvml: GPUs and intervals add up, and a step of the counter is shared out") {
    auto samples = samples_of_a_burst();
    for (const NvmlSample& sample : samples_of_a_burst(1)) samples.push_back(sample);
    const Reading reading = summarise_nvml(samples, {{1.15, 2.2}, {3.5, 4.53}}, 1);
    CHECK(figure(reading, "energy") == doctest::Approx(2 * (315 + 103)));
    CHECK(reading.circumstances == Pairs{{"metered_gpus", "2"}});
    CHECK(energy_is_known_at(samples, 4.85));
    CHECK_FALSE(energy_is_known_at(samples, 4.95));
}

TEST_CASE("nvml: short intervals have an energy only if they follow one another closely") {
    const auto energy_with_pauses = [](double pause) {
        std::vector<TimeInterval> intervals(8);
        for (int i = 0; i < 8; ++i) intervals[i] = {1 + 0.25 * i, 1.25 + 0.25 * i - pause};
        return summarise_nvml(samples_of_a_burst(), intervals, 1);
    };
    CHECK(figure(energy_with_pauses(0.01), "energy") == doctest::Approx(8 * 0.24 * 300));
    CHECK_HAS(reason(energy_with_pauses(0.1), "energy"), "without pauses");
}

TEST_CASE("nvml: a sampler that stopped, or a counter that stands still, gives no figure") {
    CHECK_HAS(reason(summarise_nvml(samples_of_a_burst(), {{4, 9}}, 1), "frequency"), "stopped");
    auto samples = samples_of_a_burst();
    for (NvmlSample& sample : samples) sample.energy = 7;
    const Reading reading = summarise_nvml(samples, {{1, 3}}, 1);
    CHECK_HAS(reason(reading, "energy"), "does not report");
    CHECK(figure(reading, "power") == 300);
}

TEST_CASE("nvml: throttling shows in a counter that moved, or in a cause that lasts") {
    const NvmlSample start{.clock_reasons = 0x1, .power_limited = 5, .heat_limited = 2};
    const auto causes = [&](const NvmlSample& end) {
        return value_in(throttling_between({start, start}, {start, end}).circumstances,
                        "throttled");
    };
    CHECK(causes(start).empty());
    CHECK(causes({}).empty());
    CHECK(causes({.power_limited = 5.1, .heat_limited = 2}) == "power limit");
    CHECK(causes({.clock_reasons = 0x80, .heat_limited = 3}) == "power brake, temperature");
}

}  // namespace daisyflow::test
