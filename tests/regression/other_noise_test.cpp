// The tests for regressions and change points, on kinds of noise that no limit was tuned on.
#include <functional>
#include <random>

#include "stats/change_points.h"
#include "tests/support/scratch.h"
#include "tests/support/simulated_nightly.h"

namespace daisyflow {
namespace {

// Each has a standard deviation of about 3 around 100.
Named<std::function<double()>> kinds_of_noise(std::mt19937_64& random) {
    return {
        {"uniform", [&] { return std::uniform_real_distribution<double>(95, 105)(random); }},
        {"skewed", [&] { return 96 + std::gamma_distribution<double>(2, 2)(random); }},
        {"heavy-tailed", [&] { return 100 + 2 * std::student_t_distribution<double>(4)(random); }}};
}

}  // namespace

TEST_CASE("verdicts keep their rates on uniform, skewed and heavy-tailed noise") {
    std::mt19937_64 random(5);
    for (const auto& kind : kinds_of_noise(random)) {
        int alarms = 0;
        int found = 0;
        for (int series = 0; series < 100; ++series) {
            std::vector<Point> past;
            const auto night = [&](double step) {
                return test::run_night(past, [&] { return kind.second() + step; }, {Better::lower});
            };
            for (int i = 0; i < 60; ++i) alarms += night(0) ? 1 : 0;
            int nights = 0;
            while (nights < 10 && !night(6)) ++nights;
            found += nights < 10 ? 1 : 0;
        }
        CAPTURE(kind.first);
        CHECK(alarms <= 6);
        CHECK(found >= 95);
    }
}

TEST_CASE("change points are rare on such noise, and a step of five deviations is placed") {
    std::mt19937_64 random(6);
    for (const auto& kind : kinds_of_noise(random)) {
        std::size_t false_changes = 0;
        int placed = 0;
        for (int series = 0; series < 100; ++series) {
            std::vector<double> values(100);
            std::ranges::generate(values, kind.second);
            false_changes += find_change_points(values).size();
            for (std::size_t i = 70; i < values.size(); ++i) values[i] += 15;
            const auto is_near = [](const ChangePoint& one) {
                return one.index >= 69 && one.index <= 71;
            };
            placed += std::ranges::any_of(find_change_points(values), is_near) ? 1 : 0;
        }
        CAPTURE(kind.first);
        CHECK(false_changes <= 5);
        CHECK(placed >= 95);
    }
}

}  // namespace daisyflow
