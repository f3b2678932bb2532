// The error rates of change points on seeded noise, and their results on exact series.
#include "stats/change_points.h"

#include <cmath>

#include "tests/support/scratch.h"
#include "tests/support/synthetic_series.h"

namespace daisyflow {
namespace {

using test::Nights;
using Values = std::vector<double>;

std::vector<std::size_t> indices_in(const Values& values) {
    std::vector<std::size_t> indices;
    for (const ChangePoint& change : find_change_points(values)) indices.push_back(change.index);
    return indices;
}

// For each 1,000 nights.
double false_changes(Nights nights, std::size_t length) {
    constexpr std::size_t total = 60'000;
    std::size_t found = 0;
    for (std::size_t done = 0; done < total; done += length)
        found += find_change_points(nights.take(length)).size();
    return 1000.0 * static_cast<double>(found) / total;
}

// The share of steps that are placed within one night.
double found_steps(Nights nights, std::size_t before, std::size_t after, double step) {
    constexpr int trials = 1000;
    int hits = 0;
    for (int trial = 0; trial < trials; ++trial) {
        Values values = nights.take(before + after);
        for (std::size_t i = before; i < values.size(); ++i) values[i] *= 1 + step;
        hits += std::ranges::any_of(
                    indices_in(values),
                    [&](std::size_t at) { return at + 1 >= before && at <= before + 1; })
                    ? 1
                    : 0;
    }
    return static_cast<double>(hits) / trials;
}

}  // namespace

TEST_CASE("change points are seldom false and find a step of 5%") {
    for (const std::size_t length : {30, 100, 1000}) {
        const double rate = false_changes({}, length);
        MESSAGE("false change points in 1,000 nights, of series of ", length, ": ", rate);
        CHECK(rate <= 0.5);
    }
    for (const std::size_t before : {30, 60, 200}) {
        for (const double step : {0.05, -0.05}) {
            const double soon = found_steps({}, before, 3, step);
            const double later = found_steps({}, before, 10, step);
            MESSAGE("step of ", step, " after ", before, " nights: ", soon, " and ", later);
            CHECK(soon >= 0.95);
            CHECK(later >= 0.98);
        }
    }
}

TEST_CASE("change points keep their error rates under other kinds of noise") {
    CHECK(false_changes({.noise = 0.05}, 100) <= 0.5);
    CHECK(false_changes({.correlation = 0}, 100) <= 0.5);
    CHECK(false_changes({.correlation = 0.6}, 200) <= 1.5);
    CHECK(false_changes({.spikes = 0.08}, 100) <= 1.5);
    CHECK(false_changes({.other_level = 0.5}, 100) <= 0.5);
    CHECK(false_changes({.other_level = 0.2}, 100) <= 1.5);
    CHECK(false_changes({.grain = 0.02}, 100) <= 1.5);
    CHECK(false_changes({.noise = 0.003, .grain = 0.01}, 100) <= 1);
    CHECK(false_changes({}, 10) <= 1.5);
    CHECK(found_steps({.noise = 0.05}, 50, 10, 0.25) >= 0.95);
    CHECK(found_steps({.noise = 0.001}, 50, 10, 0.01) >= 0.98);
}

TEST_CASE("change points on series without noise") {
    using Indices = std::vector<std::size_t>;
    Values flat(40, 7);
    CHECK(indices_in(flat).empty());
    for (const std::size_t off : {0, 20, 39}) {
        Values one_off = flat;
        one_off[off] *= 1.001;
        CHECK(indices_in(one_off).empty());
    }
    for (std::size_t i = 0; i < flat.size(); i += 2) flat[i] = 8;
    CHECK(indices_in(flat).empty());
    for (const Values& few :
         {Values{}, Values{1}, Values{1, 1, 2, 2}, Values(9, NAN), Values(9, 0)})
        CHECK(indices_in(few).empty());
    CHECK(indices_in({1, 1, 1, 2, 2, 2}) == Indices{3});
    CHECK(indices_in({1, NAN, 1, 1, 1, NAN, NAN, 2, 2, NAN, 2}) == Indices{7});
    CHECK(indices_in({5, 5, 5, 5, 5, 5, 9, 9, 9, 9, 9, 5, 5, 5, 5, 5}) == Indices{6, 11});
    CHECK(indices_in({5, 5, 5, 5, 5, 5, 9, 5, 7, 7, 7, 7, 7, 7}) == Indices{8});
    CHECK(find_change_points({-4, -4, -4, -4, -3, -3, -3}).at(0).relative().value() == 0.25);
    CHECK_FALSE(find_change_points({0, 0, 0, 0, 3, 3, 3}).at(0).relative().has_value());
}

}  // namespace daisyflow
