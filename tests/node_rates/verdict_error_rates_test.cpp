// How often a validation is wrong: on seeded fleets, and on real noise. The figures are in
// docs/performance.md. DAISYFLOW_FLEET_SCALE multiplies the number of fleets.
#include <fmt/core.h>

#include <array>
#include <cmath>
#include <numeric>
#include <random>

#include "base/environment_variables.h"
#include "base/files.h"
#include "base/units.h"
#include "tests/support/scratch.h"
#include "tests/support/simulated_validation.h"

namespace daisyflow {
namespace {

using test::Fleet;

struct Verdicts {
    std::array<double, node_status_names.size()> counts{};

    [[nodiscard]] double all() const { return counts[0] + counts[1] + counts[2]; }
    [[nodiscard]] double of(NodeStatus status) const {
        return counts.at(static_cast<std::size_t>(status));
    }
    [[nodiscard]] double percent(NodeStatus status) const { return 100 * of(status) / all(); }

    // Whether a count is at most that share, but for the chance of the sample.
    [[nodiscard]] bool is_rare(double count, double share) const {
        return count <= share * all() + 2 * std::sqrt(share * all());
    }
};

struct Rates {
    Verdicts sound;
    Verdicts slow;

    void add(const ValidationResult& result, const Strings& slow_nodes) {
        for (const NodeVerdict& node : result.nodes)
            ++(contains(slow_nodes, node.name) ? slow : sound)
                  .counts.at(static_cast<std::size_t>(node.fitness));
    }

    [[nodiscard]] std::string describe() const {
        return fmt::format(
            "of {} sound {:.3f}% failed, {:.2f}% untested; of {} slow {:.1f}% failed, {:.1f}% "
            "passed",
            sound.all(), sound.percent(NodeStatus::failed), sound.percent(NodeStatus::untested),
            slow.all(), slow.percent(NodeStatus::failed), slow.percent(NodeStatus::passed));
    }
};

struct Design {
    std::size_t size;
    bool lasts;  // the noise stays with the node, so that measuring again does not help
    Strings checks{"b"};
    std::size_t parts = 1;
    double noise = 0.03;  // the standard deviation of a figure
};

// Every figure has noise of its own. A slow node has one figure that is 15% slow.
void try_fleet(const Design& design, Fleet fleet, std::size_t slow_count, std::mt19937_64& random,
               Rates& rates) {
    std::normal_distribution<double> noise(1, design.noise);
    Strings slow_nodes;
    while (slow_nodes.size() < slow_count)
        slow_nodes.push_back(fmt::format("n{}", slow_nodes.size() + 1));
    std::map<std::string, std::vector<double>> levels;
    const auto measure = [&](const Strings& nodes, int before) {
        std::vector<double>& own = levels[nodes[0] + fleet.check];
        if (before == 0 || !design.lasts) {
            own.resize(design.parts);
            for (double& level : own) level = 100 * noise(random);
            if (fleet.check == design.checks[0] && contains(slow_nodes, nodes[0])) own[0] *= 0.85;
        }
        return design.parts == 1 ? test::printed(own[0]) : test::domains(own, std::nullopt);
    };
    rates.add(fleet.validate(measure), slow_nodes);
}

// In turn a fleet is all sound, and has a tenth of slow nodes, one at least.
Rates rates_of(const Design& design, double nodes) {
    std::mt19937_64 random(design.size);  // NOLINT(cert-msc32-c,cert-msc51-cpp): to be repeatable
    const Fleet fleet(fmt::format("n[1-{}]", design.size),
                      design.parts == 1 ? test::printing : "kernel: stream", design.checks);
    nodes *= parse_number(variable("DAISYFLOW_FLEET_SCALE")).value_or(1);
    Rates rates;
    while (rates.sound.all() < nodes) {
        try_fleet(design, fleet, 0, random, rates);
        try_fleet(design, fleet, std::max<std::size_t>(1, design.size / 10), random, rates);
    }
    MESSAGE(fmt::format("{} nodes, {} checks of {} figures, {:.0f}% {} noise: {}", design.size,
                        design.checks.size(), design.parts, 100 * design.noise,
                        design.lasts ? "lasting" : "fresh", rates.describe()));
    if (design.noise > 0.03) return rates;
    CHECK(rates.sound.is_rare(rates.sound.of(NodeStatus::failed), 0.001));
    CHECK(rates.slow.is_rare(rates.slow.of(NodeStatus::passed), 0.01));
    return rates;
}

TEST_CASE("with 3% noise sound nodes stay, and those that are 15% slow are found") {
    for (const bool lasts : {false, true}) {
        for (const std::size_t size : {3, 4, 8, 30, 1000}) {
            CAPTURE(size);
            CAPTURE(lasts);
            const Rates rates = rates_of({size, lasts}, 10'000);
            const double unfound = rates.slow.all() - rates.slow.of(NodeStatus::failed);
            // Noise that lasts cannot be averaged out, and two peers hardly show where the centre
            // is.
            const double most = lasts ? (size < 30 ? 0.35 : 0.06) : (size == 3 ? 0.02 : 0.01);
            CHECK(rates.slow.is_rare(unfound, most));
            // A few nodes that differ by chance look like a noisy check, and are untested.
            const double few_untested = lasts ? 12 : 1;
            CHECK(rates.sound.percent(NodeStatus::untested) <
                  (size < 8 ? few_untested : (lasts ? 5 : 0.1)));
        }
    }
}

TEST_CASE("a node of many figures keeps the false alarms of one") {
    for (const bool lasts : {false, true}) {
        for (const std::size_t size : {3, 8, 100}) {
            CAPTURE(size);
            CAPTURE(lasts);
            CHECK(rates_of({size, lasts, {"a", "b", "c", "d", "e"}}, 1000)
                      .slow.percent(NodeStatus::failed) > 33);
            CHECK(rates_of({size, lasts, {"b"}, 16}, 1000).slow.percent(NodeStatus::failed) > 33);
        }
    }
}

TEST_CASE("a noisy check leaves a slow node untested, and seldom passes it") {
    for (const bool lasts : {false, true}) {
        for (const std::size_t size : {3, 10, 100}) {
            for (const double noise : {0.06, 0.12}) {
                CAPTURE(size);
                CAPTURE(lasts);
                CAPTURE(noise);
                const Rates rates = rates_of({size, lasts, {"b"}, 1, noise}, 2000);
                // A few nodes can agree by chance, and nothing then shows the noise.
                CHECK(rates.slow.is_rare(rates.slow.of(NodeStatus::passed),
                                         size == 3 ? 0.2 : (lasts ? 0.1 : 0.03)));
            }
        }
    }
}

// Each line has the forks of one JMH benchmark.
std::vector<std::vector<double>> read_forks(const Path& file) {
    std::vector<std::vector<double>> all;
    for (const auto& line : split(read_file(file), "\n")) {
        const Strings cells = split(line, "\t");
        std::vector<double>& forks = all.emplace_back();
        for (std::size_t i = 2; i < cells.size(); ++i)
            forks.push_back(parse_number(cells[i]).value());
    }
    return all;
}

// With lasting noise each node keeps one fork. Otherwise each measurement draws a fork.
void try_forks(const std::vector<double>& forks, const Design& design, Fleet fleet,
               const Strings& slow_nodes, std::mt19937_64& random, Rates& rates) {
    const auto measure = [&](const Strings& nodes, int) {
        const std::size_t own = std::stoul(nodes[0].substr(1)) - 1;
        const double time = forks.at(design.lasts ? own : random() % forks.size());
        return test::printed((contains(slow_nodes, nodes[0]) ? 0.85 : 1) / time);
    };
    rates.add(fleet.validate(measure), slow_nodes);
}

// The standard deviation over the mean.
double noise_of(const std::vector<double>& forks) {
    const auto count = static_cast<double>(forks.size());
    const double mean = std::reduce(forks.begin(), forks.end()) / count;
    double sum = 0;
    for (const double fork : forks) sum += std::pow(fork / mean - 1, 2);
    return std::sqrt(sum / (count - 1));
}

TEST_CASE("on the noise between forks of real benchmarks") {
    const Path file = Path(variable("DAISYFLOW_TEST_DATA")) / "jmh/forks.tsv";
    if (test::skip_unless(path_exists(file), "jmh-data")) return;
    const auto all = read_forks(file);
    for (const Design& design :
         {Design{3, false}, Design{10, false}, Design{3, true}, Design{10, true}}) {
        std::mt19937_64 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp): to be repeatable
        const Fleet fleet(fmt::format("n[1-{}]", design.size), test::printing);
        Rates quiet;
        Rates noisy;
        for (const auto& forks : all) {
            Rates& rates = noise_of(forks) <= 0.03 ? quiet : noisy;
            try_forks(forks, design, fleet, {}, random, rates);
            try_forks(forks, design, fleet, {"n1"}, random, rates);
        }
        const std::string name =
            fmt::format("{} nodes, {} noise", design.size, design.lasts ? "lasting" : "fresh");
        MESSAGE(fmt::format("{} up to 3%: {}", name, quiet.describe()));
        MESSAGE(fmt::format("{} above 3%: {}", name, noisy.describe()));
        CHECK(quiet.sound.is_rare(quiet.sound.of(NodeStatus::failed), 0.001));
        CHECK(quiet.slow.is_rare(quiet.slow.of(NodeStatus::passed), 0.01));
    }
}

}  // namespace
}  // namespace daisyflow
