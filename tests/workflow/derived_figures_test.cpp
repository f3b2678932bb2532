// Formulas, thresholds by figure, and how both reach the figures and the history.
#include <fmt/core.h>

#include <cmath>

#include "metrics/metric_collector.h"
#include "model/formula.h"
#include "model/history_series_key.h"
#include "stats/expectation_checks.h"
#include "tests/support/workflows.h"

namespace daisyflow {
namespace {

Plan plan_with(const std::string& keys, const std::string& parameters = "") {
    test::Expanded expanded = test::expand_benchmark("command: x, " + keys, parameters);
    REQUIRE(expanded.errors == "");
    return std::move(expanded.plan);
}

// The case's figures after repetitions that took 1, 2 and 4 s, and printed 8, 2 and 12 as `steps`.
MetricCollector after_three_repetitions(const Plan& plan) {
    MetricCollector collector(plan.benchmarks.at(0));
    collector.parameters = plan.cases.at(0).parameters;
    for (const double seconds : {1, 2, 4}) collector.add("runtime", seconds, "clock");
    for (const double steps : {8, 2, 12}) collector.add("steps", steps, "output");
    return collector;
}

Metric figure_in(const MetricCollector& collector, const std::string& key) {
    const std::vector<Metric> metrics = collector.metrics("nothing measures it");
    const auto found = std::ranges::find(metrics, key, &Metric::key);
    REQUIRE(found != metrics.end());
    return *found;
}

}  // namespace

TEST_CASE("a formula follows the rules of arithmetic") {
    for (const auto& [text, value] : Named<double>{{"1 + 2 * 3", 7},
                                                   {"(1 + 2) * 3", 9},
                                                   {"8 / 4 / 2", 1},
                                                   {"8 - 4 - 2", 2},
                                                   {"-2^2", -4},
                                                   {"2^3^2", 512},
                                                   {"2 ** -1 * 4", 2},
                                                   {"(1 + 1) ^ 2", 4},
                                                   {"1.5e3 + .5", 1500.5},
                                                   {"sqrt(16) + log2(8) + abs(-1)", 8},
                                                   {"min(3, 1, 2) + max(3, 5)", 6},
                                                   {"floor(2.5) * ceil(2.5) + ln(exp(0))", 6}}) {
        const std::string formula = text;
        CAPTURE(formula);
        CHECK(Formula(formula).evaluate({}) == value);
    }
    CHECK(Formula("a / b - a").evaluate({6, 2}) == -3);
    CHECK(std::isnan(Formula("min(1, 1 / a)").evaluate({0})));
}

TEST_CASE("a wrong formula is refused at its place") {
    CHECK(test::expand_text("steps:\n run:\n  b:\n   command: x\n   derive: {r: 2 / runtme}")
              .errors ==
          "bench.yaml:5:20: 'runtme' is neither a parameter nor a figure; did you mean 'runtime'?\n"
          "    5 |    derive: {r: 2 / runtme}\n"
          "      |                    ^~~~~~");
    std::string many;
    for (int i = 0; i <= 100; ++i) many += fmt::format("f{}: 1, ", i);
    for (const auto& [keys, error] :
         Pairs{{"derive: {r: 2 *}", "the formula ends too early; add a number or a name"},
               {"derive: {r: 2 n}", "needs an operator such as * or / before 'n'"},
               {"derive: {r: (2}", "add an operator or ')'"},
               {"derive: {r: $n}", "without '$'"},
               {"derive: {r: 1e999}", "out of range"},
               {"derive: {r: sqr(2)}", "unknown function 'sqr'; did you mean 'sqrt'?"},
               {"derive: {r: min(2)}", "needs ',' and a second value"},
               {"derive: {r: {unit: s}}", "add a 'formula'"},
               {"derive: {r: {formula: 1, regex: x}}", "unknown key 'regex'"},
               {"derive: {a: b, b: c, c: b}", "'b' is derived from itself (b -> c -> b)"},
               {"derive: {flop_dp: flops_dp * 2}", "(flop_dp -> flops_dp -> flop_dp)"},
               {"derive: {runtime: 1}", "the name 'runtime' is taken"},
               {"extract: {r: x}, derive: {r: 1}", "'r' is already extracted"},
               {"matrix: {cycles: [1]}, derive: {r: cycles}", "both a parameter and a figure"},
               {"matrix: {n: [1, 64x64]}, derive: {r: n}", "the value '64x64', which is no number"},
               {"matrix: {n: [1], include: [{n: 4k}]}, derive: {r: n}", "the value '4k'"},
               {"derive: {r: " + std::string(40, '(') + "1}", "the limit of 32 levels"},
               {"derive: {r: " + std::string(1001, '1') + "}", "the limit of 1000 characters"},
               {"derive: {" + many + "}", "the limit of 100 entries"},
               {"known_failure: true", "say why the case fails"},
               {"threshold: {runtme: 5%}", "unknown metric 'runtme'; did you mean 'runtime'?"},
               {"threshold: {runtime: 5}", "a threshold is a share from 0 to 1"}}) {
        const std::string benchmark = "command: x, " + keys;
        CAPTURE(benchmark);
        CHECK_HAS(test::expand_benchmark(benchmark).errors, error);
    }
    CHECK_HAS(test::expand_benchmark("kernel: stream, before_each: x").errors,
              "no script can run between its repetitions");
}

TEST_CASE("a unit with a prefix needs a factor in the formula") {
    const auto warnings = [](const std::string& formula, const std::string& unit) {
        return test::expand_benchmark(
                   fmt::format("command: x, matrix: {{n: [1MB]}}, derive: {{r: {{formula: {}, "
                               "unit: {}}}}}",
                               formula, unit))
            .warnings;
    };
    CHECK_HAS(warnings("8 * n / runtime", "GB/s"), "the result is taken to be in GB/s");
    CHECK_HAS(warnings("n / runtime", "MLUPS"), "the result is taken to be in MLUPS");
    CHECK(warnings("n / runtime / 2^30", "GiB/s") == "");
    CHECK(warnings("n / runtime * 1e-6", "MLUPS") == "");
    CHECK(warnings("n / runtime", "B/s") == "");
}

TEST_CASE("a skip_if that is always true, and weak scaling without a baseline, get a warning") {
    const auto warnings = [](const std::string& keys) {
        const test::Expanded expanded =
            test::expand_benchmark("command: x, matrix: {n: [1]}, " + keys);
        REQUIRE(expanded.errors == "");
        return expanded.warnings;
    };
    CHECK_HAS(warnings("skip_if: 'if test -d x; then echo no; fi'"), "add 'else exit 1'");
    CHECK_HAS(warnings("skip_if: '[ $n > 100 ]'"), "use -gt");
    CHECK_HAS(warnings("scaling: weak"), "without a number to scale from");
    for (const char* keys :
         {"skip_if: 'if test -d x; then echo no; else exit 1; fi'", "skip_if: '(( n > 100 ))'",
          "skip_if: '[[ $n > 100 ]]'", "scaling: weak, baseline: {n: 1}"})
        CHECK(warnings(keys) == "");
}

TEST_CASE("a figure is derived from each repetition's own samples") {
    const Plan plan = plan_with(R"(matrix: {size: [2KiB]}, extract: {steps: x}, derive: {
        twice: 2 * rate, rate: steps / runtime, flop_dp: size, half: flops_dp / 2,
        bandwidth: {formula: size / runtime / 1e9, unit: GB/s}, broken: 1 / (steps - 2),
        after: broken + 1, per_joule: steps / energy})");
    CHECK(plan.benchmarks[0].metrics == Strings{"flops_dp", "energy"});
    CHECK(plan_with("derive: {flop_dp: 2}, metrics: flops_dp").benchmarks[0].pass_timeout == 0);
    const MetricCollector collector = after_three_repetitions(plan);
    CHECK(figure_in(collector, "rate").samples == std::vector<double>{8, 1, 3});
    CHECK(figure_in(collector, "rate").source == "derived");
    CHECK(figure_in(collector, "twice").value == 6.0);
    CHECK(figure_in(collector, "flops_dp").value == 1024.0);
    CHECK(figure_in(collector, "half").value == 512.0);
    const Metric bandwidth = figure_in(collector, "bandwidth");
    CHECK(bandwidth.value.value_or(0) == doctest::Approx(1024));
    CHECK(bandwidth.unit == "B/s");
    CHECK(bandwidth.better == Better::higher);
    CHECK_FALSE(figure_in(collector, "broken").value.has_value());
    CHECK_HAS(figure_in(collector, "after").reason,
              "broken has no value: its formula gives no finite number in repetition 2, where "
              "steps = 2");
    CHECK(figure_in(collector, "per_joule").reason == "energy has no value: nothing measures it");
}

TEST_CASE("a derived figure is no more exact than its inputs") {
    const Plan plan = plan_with(R"(extract: {steps: x}, derive: {a: flop_dp / runtime,
        b: memory_volume / runtime, c: b * 2, d: energy / runtime, e: steps})");
    MetricCollector collector = after_three_repetitions(plan);
    collector.set("flop_dp", 8, "counted", "a part is missing", true);
    collector.set("memory_volume", 8, "modelled");
    for (const double joules : {2, 6}) collector.add("energy", joules, "rapl");
    collector.printed_units = {{"steps", "ms"}};
    const Metric counted = figure_in(collector, "a");
    CHECK(counted.samples == std::vector<double>{8, 4, 2});
    CHECK(counted.source == "derived+counted");
    CHECK(counted.note == "a part is missing");
    CHECK(counted.is_sampled);
    CHECK(figure_in(collector, "c").is_estimate());
    CHECK(figure_in(collector, "d").samples == std::vector<double>{4, 2, 1});
    CHECK_HAS(figure_in(collector, "d").note, "it uses the median of energy");
    CHECK(figure_in(collector, "e").value.value_or(0) == doctest::Approx(0.008));
}

TEST_CASE("a derived result is checked in every repetition, and a derived rate by its median") {
    const Plan plan = plan_with(R"(extract: {steps: x}, expect: {a: {min: 5}, b: {min: 2}},
        derive: {a: 2 * steps, b: steps / runtime})");
    const Part part{.metrics = after_three_repetitions(plan).metrics("")};
    const ExpectationResult result = check_expectations(plan.benchmarks[0], part, "p");
    REQUIRE(result.unmet.size() == 1);
    CHECK_HAS(result.unmet[0], "a is 4, below the expected minimum of 5 in repetition 2");
}

TEST_CASE("a series ends when a formula, its inputs or the scripts around a repetition change") {
    const auto digest = [](const std::string& keys, const std::string& metric) {
        const Plan plan = plan_with(keys);
        return measurement_digest(plan, plan.cases[0], metric);
    };
    const std::string keys = "extract: {s: x}, derive: {flop_dp: 2 * s, r: flops_dp}";
    for (const char* metric : {"r", "flops_dp"}) {
        CHECK(digest(keys, metric) ==
              digest("extract: {s: x, t: y}, derive: {r: flops_dp, flop_dp: (2.0*s)}", metric));
        CHECK(digest(keys, metric) !=
              digest("extract: {s: x}, derive: {flop_dp: 3 * s, r: flops_dp}", metric));
        CHECK(digest(keys, metric) !=
              digest("extract: {s: y}, derive: {flop_dp: 2 * s, r: flops_dp}", metric));
    }
    CHECK(digest(keys, "runtime") == digest("skip_if: x, threshold: 5%", "runtime"));
    CHECK(digest(keys, "runtime") != digest("before_each: x", "runtime"));
    CHECK(digest("after_each: x", "runtime") != digest("before_each: x", "runtime"));
}

TEST_CASE("thresholds are inherited figure by figure") {
    // Those of runtime, r and any other figure, in percent.
    const auto thresholds = [](const std::string& keys, const std::string& inherited) {
        const Benchmark benchmark = plan_with(keys, "threshold: " + inherited).benchmarks.at(0);
        const auto percent = [&](const char* key) {
            return 100 * benchmark.threshold_of(key).value_or(0);
        };
        return fmt::format("{:g} {:g} {:g}", percent("runtime"), percent("r"), percent("other"));
    };
    const std::string own = "derive: {r: {formula: 1, threshold: 9%}}";
    CHECK(thresholds("", "{Runtime: 5%, default: 3%}") == "5 3 3");
    CHECK(thresholds("extract: {r: x}", "{r: 6%}") == "0 6 0");
    CHECK(thresholds(own, "{r: 6%}") == "0 9 0");
    CHECK(thresholds("extract: {r: {regex: x, threshold: 9%}}", "3%") == "3 9 3");
    CHECK(thresholds("threshold: {runtime: 5%}", "3%") == "5 3 3");
    CHECK(thresholds("threshold: {default: 4%}", "{runtime: 5%}") == "5 4 4");
    CHECK(thresholds("threshold: 4%, " + own, "{runtime: 5%}") == "4 9 4");
    CHECK(thresholds("threshold: 4%, variants: {v: {threshold: {r: 7%}}}, " + own,
                     "{runtime: 5%}") == "5 7 4");
}

TEST_CASE("a threshold under parameters must be for a figure of some benchmark") {
    const std::string steps = "steps: {run: {a: {command: x}, b: {command: x, derive: {rate: 1}}}}";
    CHECK(test::expand_text("parameters: {threshold: {rate: 5%, energy: 5%}}\n" + steps).errors ==
          "");
    CHECK_HAS(test::expand_text("parameters: {threshold: {rte: 5%}}\n" + steps).errors,
              "unknown metric 'rte'; did you mean 'rate'?");
}

}  // namespace daisyflow
