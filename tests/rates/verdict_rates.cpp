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
    fmt::print(
        "{:44} figures  alarms in 1,000  found in 10 nights after 30, 60, 100; in 20 after 60\n",
        "noise");
    for (const auto& [name, noise] : kinds) {
        for (const std::size_t figures : {1U, 100U}) {
            fmt::print("{:44} {:7}  {:15.2f} ", name, figures,
                       false_alarm_rate(noise, figures, figures == 1 ? 10'000 : 500));
            for (const int history : {30, 60, 100})
                fmt::print(" {:5.1f}%", share_found(noise, figures, history, 10, 4000));
            fmt::print(" {:5.1f}%\n", share_found(noise, figures, 60, 20, 4000));
        }
    }
}

// A project's benchmarks are one workflow, and a fork is a night. The forks of later nights serve
// as repeats; if they run out, the alarm counts as confirmed.
int count_alarms(std::vector<Forks> benchmarks, std::mt19937_64& random) {
    std::vector<bool> has_alarm(7);
    for (Forks& forks : benchmarks) {
        std::ranges::shuffle(forks, random);
        std::vector<Point> past;
        for (std::size_t night = 0; night < has_alarm.size(); ++night) {
            std::size_t next = night;
            const auto measure = [&] { return forks[next < forks.size() ? next++ : night]; };
            if (run_night(past, measure, benchmarks.size())) has_alarm[night] = true;
        }
    }
    return static_cast<int>(std::ranges::count(has_alarm, true));
}

void print_real_rates(const Path& file) {
    std::map<std::string, std::vector<Forks>> projects;
    for (const auto& line : split(read_file(file), "\n")) {
        const Strings cells = split(line, "\t");
        Forks& forks = projects[cells.at(0)].emplace_back();
        for (std::size_t i = 2; i < cells.size(); ++i) forks.push_back(std::stod(cells[i]));
    }
    constexpr int orders = 500;
    constexpr int judged_nights = 4;  // the first three have no verdict
    std::mt19937_64 random(18);
    for (const std::size_t half : {0U, 1U}) {
        int alarms = 0;
        int nights = 0;
        std::size_t number = 0;
        for (const auto& project : projects) {
            if (number++ % 2 != half) continue;
            for (int order = 0; order < orders; ++order)
                alarms += count_alarms(project.second, random);
            nights += orders * judged_nights;
        }
        fmt::print("JMH, the {} projects: {} alarms in {} nights\n",
                   half == 0 ? "1st, 3rd, ..." : "2nd, 4th, ...", alarms, nights);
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
