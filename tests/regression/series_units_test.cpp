// Series whose figures were printed in several units.
#include <doctest/doctest.h>

#include <algorithm>

#include "model/unit_conversion.h"
#include "regression/history_series_lookup.h"
#include "regression/metric_changes.h"

namespace daisyflow {
namespace {

SeriesKey key_in(const std::string& unit) {
    return {"a", "x", unit, "output", "cpu", "digest"};
}

// A run for each figure.
History history_with(const Named<double>& figures) {
    History history{.contexts = {{}}};
    for (const auto& [unit, value] : figures) {
        const auto run = static_cast<std::uint32_t>(history.runs.size());
        history.runs.emplace_back();
        auto series = std::ranges::find(history.series, key_in(unit), &Series::key);
        if (series == history.series.end()) series = history.series.insert(series, {key_in(unit)});
        series->points.push_back({.value = value, .run = run});
    }
    return history;
}

void check_past(const History& history, const std::string& unit, bool is_printed,
                const std::vector<double>& values) {
    const auto points = SeriesIndex(history).points_for(key_in(unit), {}, is_printed);
    REQUIRE(points.size() == values.size());
    for (std::size_t i = 0; i < values.size(); ++i)
        CHECK(points[i].value == doctest::Approx(values[i]));
}

}  // namespace

TEST_CASE("a series without a unit continues in the first unit that is printed") {
    check_past(history_with({{"", 100}, {"", 101}}), "ms", true, {100, 101});
    const History history =
        history_with({{"", 800}, {"us", 900}, {"ms", 1.1}, {"MB", 5}, {"us", 950}});
    check_past(history, "ms", true, {0.8, 0.9, 1.1, 0.95});
    check_past(history, "MB", true, {5});
    check_past(history, "", true, {800});
    check_past(history, "s", false, {});
}

TEST_CASE("what a pull request accepted counts, in whichever unit it was printed") {
    History target = history_with({{"us", 800}});
    History request = history_with({{"ms", 4}, {"ms", 5}});
    request.series[0].points[1].is_accepted = true;
    add_acceptances(target, request);
    check_past(target, "ms", true, {0.8, 5});
}

TEST_CASE("two units have a ratio only if one is certainly a multiple of the other") {
    CHECK(unit_ratio("msec", "µs").value_or(0) == doctest::Approx(1000));
    CHECK(unit_ratio("us/op", "ns/op").value_or(0) == doctest::Approx(1000));
    CHECK(unit_ratio("Mcells/s", "kcells/s").value_or(0) == doctest::Approx(1000));
    CHECK(unit_ratio("M/s", "k/s").value_or(0) == doctest::Approx(1000));
    CHECK(unit_ratio("KiB", "kB").value_or(0) == doctest::Approx(1.024));
    for (const auto& [one, other] : Pairs{{"it/s", "s/it"},
                                          {"m", "s"},
                                          {"Gb", "GB"},
                                          {"ms", "MB"},
                                          {"ms", ""},
                                          {"cells/s", "ops/s"}})
        CHECK_FALSE(unit_ratio(one, other));
}

}  // namespace daisyflow
