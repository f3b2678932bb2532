// Prints how often verdicts raise a false alarm, and how often they find a small step. The optional
// argument is the file that scripts/jmh-forks.sh writes.
#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <iostream>
#include <map>

#include "base/files.h"
#include "base/text.h"
#include "tests/support/simulated_nightly.h"

namespace daisyflow::test {
namespace {

using Forks = std::vector<double>;

void print_seeded_rates() {
    const Named<Noise> kinds{{"3% for each night", {0.03}},
                             {"3% for each night, 2% for each measurement", {0.03, 0.02}},
                             {"the same, correlation 0.4, 2% spikes", {0.03, 0.02, 0.4, 0.02}}};
    fmt::print("{:44} figures  alarms in 1,000  steps found after 30 and 60 nights\n", "noise");
    for (const auto& [name, noise] : kinds) {
        for (const std::size_t figures : {1U, 100U}) {
            const int workflows = figures == 1 ? 4000 : 150;
            fmt::print("{:44} {:7}  {:15.2f}  {:5.1f}% {:5.1f}%\n", name, figures,
                       false_alarm_rate(noise, figures, 2 * workflows),
                       share_found(noise, figures, 30, workflows),
                       share_found(noise, figures, 60, workflows));
        }
    }
}

struct Counts {
    int nights = 0;
    int alarms = 0;
    int undecided = 0;  // every repeat agreed, but the forks ran out before the last one
};

// A project's benchmarks are one workflow, and a fork is a night. The forks of later nights serve
// as repeats. The first three nights have no verdict.
void count_alarms(std::vector<Forks> benchmarks, std::mt19937_64& random, Counts& counts) {
    for (Forks& forks : benchmarks) std::ranges::shuffle(forks, random);
    std::vector<Series> series(benchmarks.size(), {.is_watched = true});
    for (std::size_t night = 0; night < 7; ++night) {
        const DetectionCriteria criteria = criteria_of(series);
        bool has_alarm = false;
        bool is_undecided = false;
        for (std::size_t i = 0; i < benchmarks.size(); ++i) {
            const Forks& forks = benchmarks[i];
            std::size_t next = night;
            const auto measure = [&] {
                return next++ < forks.size() ? forks[next - 1] : forks[night];
            };
            if (run_night(series[i].points, measure, criteria))
                (next > forks.size() ? is_undecided : has_alarm) = true;
        }
        counts.nights += night >= 3 ? 1 : 0;
        counts.alarms += has_alarm ? 1 : 0;
        counts.undecided += is_undecided && !has_alarm ? 1 : 0;
    }
}

void print_real_rates(const Path& file) {
    std::map<std::string, std::vector<Forks>> projects;
    for (const auto& line : split(read_file(file), "\n")) {
        const Strings cells = split(line, "\t");
        Forks& forks = projects[cells.at(0)].emplace_back();
        for (std::size_t i = 2; i < cells.size(); ++i) forks.push_back(std::stod(cells[i]));
    }
    std::mt19937_64 random(18);
    for (const std::size_t half : {0U, 1U}) {
        Counts counts;
        std::size_t number = 0;
        for (const auto& project : projects) {
            if (number++ % 2 != half) continue;
            for (int order = 0; order < 500; ++order) count_alarms(project.second, random, counts);
        }
        fmt::print("JMH, the {} projects: {} alarms and {} undecided in {} nights\n",
                   half == 0 ? "1st, 3rd, ..." : "2nd, 4th, ...", counts.alarms, counts.undecided,
                   counts.nights);
    }
}

}  // namespace
}  // namespace daisyflow::test

int main(int argc, char** argv) try {
    static_cast<void>(std::setvbuf(stdout, nullptr, _IOLBF, 0));
    if (argc > 1) daisyflow::test::print_real_rates(argv[1]);
    daisyflow::test::print_seeded_rates();
    return 0;
} catch (const std::exception& error) {
    std::cerr << "verdict_rates: " << error.what() << '\n';
    return 1;
}
