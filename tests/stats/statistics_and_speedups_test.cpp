// Statistics of samples, expectations and speed-ups.
#include <fmt/core.h>

#include "stats/expectation_checks.h"
#include "stats/sample_statistics.h"
#include "stats/speedups.h"
#include "tests/support/workflows.h"

namespace daisyflow {
namespace {

Result measured(const std::string& key, double value, Better better = Better::lower) {
    return {.status = value > 0 ? Status::passed : Status::failed,
            .metrics = {{key, "s", better, value}}};
}

// For each case its speed-up and efficiency, or "-".
std::string compared(const std::string& keys, const std::vector<double>& values,
                     const std::string& key = "runtime", Better better = Better::lower) {
    const auto expanded = test::expand_benchmark("command: x, " + keys);
    REQUIRE(expanded.plan.cases.size() == values.size());
    std::vector<Result> results;
    results.reserve(values.size());
    for (const double value : values) results.push_back(measured(key, value, better));
    Strings shown;
    for (const auto& comparison : compare_with_baselines(expanded.plan, results)) {
        shown.push_back(
            comparison && comparison->speedup ? fmt::format("{:g}", *comparison->speedup) : "-");
        if (comparison && comparison->efficiency)
            shown.back() += fmt::format("/{:g}", *comparison->efficiency);
    }
    return join(shown, " ");
}

Strings unmet_expectations(const std::vector<Expectation>& expect, const Result& result,
                           const std::string& partition) {
    return check_expectations({.expect = expect}, {.metrics = result.metrics}, partition).unmet;
}

}  // namespace

TEST_CASE("median and spread ignore a stray sample") {
    CHECK(median({3, 1, 2}) == 2);
    CHECK(median({4, 1, 2, 100}) == 3);
    CHECK(relative_spread({9, 10, 11, 10, 500}) == doctest::Approx(0.14826));
    CHECK(relative_spread({0, 0}) == 0);
}

TEST_CASE("repetitions go on until the median is stable or the budget is spent") {
    const std::vector<double> noisy{0.01, 0.02, 0.03, 0.04, 0.05};
    CHECK(needs_another_sample({}, 0, 0, 60));
    CHECK(needs_another_sample({0.01, 0.01, 0.01, 0.01}, 0, 0.04, 60));
    CHECK_FALSE(needs_another_sample({0.01, 0.01, 0.01, 0.01, 0.5}, 0, 0.54, 60));
    CHECK(needs_another_sample(noisy, 0, 0.15, 60));
    CHECK_FALSE(needs_another_sample(noisy, 0, 1.9, 60));
    CHECK_FALSE(needs_another_sample({1.5}, 0, 1.5, 60));
    CHECK_FALSE(needs_another_sample({0.4}, 0, 0.4, 0.6));
    CHECK(needs_another_sample({100, 100}, 3, 200, 60));
    CHECK_FALSE(needs_another_sample(noisy, 5, 0.15, 60));
}

TEST_CASE("expectations apply per partition and fail without a value") {
    const auto expect =
        test::expand_benchmark(
            "command: x, expect: {runtime: {min: 1ms, max: {slow: 9 s, default: 2 s}}}")
            .plan.benchmarks.at(0)
            .expect;
    CHECK(unmet_expectations(expect, measured("runtime", 2), "fast").empty());
    CHECK(unmet_expectations(expect, measured("runtime", 3), "slow").empty());
    CHECK(unmet_expectations(expect, measured("runtime", 3), "fast") ==
          Strings{"runtime is 3 s, above the expected maximum of 2 s"});
    CHECK(unmet_expectations(expect, measured("runtime", 1e-4), "slow") ==
          Strings{"runtime is 100 µs, below the expected minimum of 1 ms"});
    CHECK(unmet_expectations(expect, {.metrics = {{.key = "runtime", .reason = "why"}}}, "slow") ==
          Strings{"runtime has an expectation but is unavailable: why"});
}

TEST_CASE("speed-ups follow the baseline variant of each device") {
    CHECK(compared("variants: {a: {}, b: {}}", {4, 2}) == "- -");
    CHECK(compared("variants: {a: {tags: {baseline: true}}, b: {}, c: {}}", {4, 2, 0}) == "1 2 -");
    CHECK(compared("variants: {a: {tags: {baseline: true}}, b: {}}", {0, 2}) == "- -");
    CHECK(compared("variants: {a: {tags: {baseline: true, device: cpu}}, b: {tags: {baseline: "
                   "true, device: gpu}}, "
                   "c: {tags: {device: cpu}}, d: {tags: {device: gpu}}, e: {tags: {device: npu}}}",
                   {8, 3, 2, 1, 1}) == "1 1 4 3 -");
    CHECK(compared("variants: {serial: {tags: {baseline: true}}, omp: {matrix: {t: [2, 4]}}}",
                   {8, 4, 2}) == "1 2 4");
}

TEST_CASE("speed-ups along a matrix have an efficiency and use the primary figure") {
    CHECK(compared("matrix: {include: [{t: 1, nodes: 1}, {t: 4, nodes: 2}]}, baseline: {t: 1}",
                   {8, 4}) == "1/1 2/0.5");
    CHECK(compared("matrix: {t: [1, 2], n: [a, b], exclude: {t: 1, n: b}}, baseline: {t: 1}",
                   {8, 4, 4}) == "1/1 2/1 -");
    CHECK(compared("matrix: {n: [a, b], t: [2, 8]}, baseline: {t: 2}", {8, 4, 6, 2}) ==
          "1/1 2/0.5 1/1 3/0.75");
    CHECK(compared("matrix: {t: [1, 4]}, baseline: {t: 1}, extract: {rate: {regex: x, better: "
                   "higher}}, primary: rate",
                   {10, 30}, "rate", Better::higher) == "1/1 3/0.75");
}

}  // namespace daisyflow
