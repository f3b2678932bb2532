// Series and runs that are very large.
#include <cmath>

#include "regression/metric_changes.h"
#include "stats/change_points.h"
#include "tests/support/scratch.h"
#include "tests/support/synthetic_series.h"

namespace daisyflow {

TEST_CASE("the steps of a long series are found where they are") {
    for (const std::size_t length : {40, 20'000}) {
        std::vector<double> values = test::Nights{}.take(100'000);
        for (std::size_t i = 0; i < values.size(); ++i) values[i] *= i / length % 2 == 0 ? 1 : 1.5;
        std::size_t in_place = 0;
        const auto changes = find_change_points(values);
        for (const ChangePoint& change : changes)
            in_place += (change.index + 1) % length <= 2 ? 1 : 0;
        const std::size_t steps = values.size() / length - 1;
        CHECK(in_place >= steps - steps / 50);
        CHECK(changes.size() <= steps + 50);
    }
}

TEST_CASE("small steps that follow each other closely are not taken for correlated noise") {
    std::vector<double> values = test::Nights{.correlation = 0, .spikes = 0}.take(2000);
    for (std::size_t i = 0; i < values.size(); ++i) values[i] *= i / 20 % 2 == 0 ? 1 : 1.05;
    const std::size_t found = find_change_points(values).size();
    CHECK(found >= 97);
    CHECK(found <= 100);
}

TEST_CASE("a large run is judged in groups that leave out no case with a figure") {
    Report report;
    const Metric figure{.value = 1.0};
    for (const std::size_t figures : {2, 0, 2, 5, 1, 1})
        report.cases.push_back({.metrics = std::vector(figures, figure)});
    CHECK(case_groups(report, 4) == std::vector<CaseIndices>{{0, 2}, {3}, {4, 5}});
    CHECK(case_groups(report) == std::vector<CaseIndices>{{0, 2, 3, 4, 5}});
}

}  // namespace daisyflow
