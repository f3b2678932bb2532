// Scaling studies with made-up results: their efficiencies, their charts and their CSV.
#include <fmt/core.h>

#include "report/output_formats.h"
#include "stats/speedups.h"
#include "tests/support/workflows.h"

namespace daisyflow::test {
namespace {

// Each case has one figure. A case whose value is 0 has failed.
struct ScalingRun {
    ScalingRun(const std::string& keys, const std::vector<double>& values,
               const std::string& key = "runtime")
        : expanded(expand_benchmark("command: x, " + keys)) {
        REQUIRE(expanded.errors == "");
        REQUIRE(expanded.plan.cases.size() == values.size());
        report.plan = &expanded.plan;
        const bool is_time = key == "runtime";
        for (const double value : values) {
            Result& result = report.cases.push_back({.status = Status::failed, .reason = "crash"});
            if (value == 0) continue;
            result = {
                .status = Status::passed,
                .metrics = {{key, is_time ? "s" : "1/s", is_time ? Better::lower : Better::higher,
                             value, std::vector<double>(3, value), "clock"}}};
        }
        report.comparisons = compare_with_baselines(expanded.plan, report.cases);
    }

    // For each case "start:scale:efficiency", or "-" outside a study.
    [[nodiscard]] std::string studied() const {
        Strings shown;
        for (const auto& one : report.comparisons) {
            shown.push_back(one && one->scaling_start
                                ? fmt::format("{}:{:g}:{:g}", *one->scaling_start,
                                              one->scale.value_or(-1), one->efficiency.value_or(-1))
                                : "-");
        }
        return join(shown, " ");
    }

    [[nodiscard]] std::string as(const std::string& format) const {
        std::string text;
        find_format(format).write(report, [&](std::string_view piece) { text += piece; });
        return text;
    }

    [[nodiscard]] std::string section(const std::string& id) const {
        const std::string page = as("html");
        const std::size_t start = page.find("<section id=\"" + id);
        if (start == std::string::npos) return "";
        return page.substr(start, page.find("</section>", start) - start);
    }

    Expanded expanded;
    Report report;
};

// What stands between each `before` and the next `after`.
Strings between(const std::string& text, const std::string& before, const std::string& after) {
    Strings found;
    for (auto at = text.find(before); at != std::string::npos; at = text.find(before, at)) {
        at += before.size();
        found.push_back(text.substr(at, text.find(after, at) - at));
    }
    return found;
}

const std::string own_rate = ", primary: r, extract: {r: {regex: x, better: higher}}";
const std::string hybrid = ", slurm: {tasks: $ranks}, threads: $t";

}  // namespace

TEST_CASE("times and rates give the same efficiencies, from a baseline of any size") {
    const std::string strong = "matrix: {p: [2, 4, 16]}, baseline: {p: 4}";
    CHECK(ScalingRun(strong, {16, 10, 5}).studied() == "1:0.5:1.25 1:1:1 1:4:0.5");
    CHECK(ScalingRun(strong + own_rate, {5, 8, 16}, "r").studied() == "1:0.5:1.25 1:1:1 1:4:0.5");
    for (const std::string axis : {"", "p: [4, 16], "}) {
        const std::string weak = fmt::format(
            "matrix: {{{}include: [{{p: 4, n: 100}}, {{p: 16, n: 400}}]}}, baseline: {{p: 4}}, "
            "scaling: weak",
            axis);
        CHECK(ScalingRun(weak, {8, 10}).studied() == "0:1:1 0:4:0.8");
        CHECK(ScalingRun(weak + own_rate, {100. / 8, 400. / 10}, "r").studied() == "0:1:1 0:4:0.8");
    }
    CHECK(ScalingRun(strong, {16, 10, 0}).studied() == "1:0.5:1.25 1:1:1 1:4:-1");
}

TEST_CASE("the efficiency of a derived figure follows from the work that its formula counts") {
    // In every study, four processors take 25% longer than they ideally would.
    const auto studied = [](const std::string& formula, const std::string& scaling,
                            const std::vector<double>& values) {
        const bool is_rate = formula.ends_with("/ runtime");
        ScalingRun run(
            fmt::format("matrix: {{p: [1, 4], n: [10]}}, baseline: {{p: 1}}, scaling: {}, primary: "
                        "r, derive: {{all: n * p, r: {{formula: {}, unit: {}}}}}",
                        scaling, formula, is_rate ? "1/s" : "s"),
            values, "r");
        for (const std::size_t i : {0U, 1U})
            run.report.cases[i].metrics[0].better = is_rate ? Better::higher : Better::lower;
        run.report.comparisons = compare_with_baselines(run.expanded.plan, run.report.cases);
        return run.studied();
    };
    const std::string expected = "0:1:1 0:4:0.8";
    CHECK(studied("all / runtime", "weak", {10, 32}) == expected);
    CHECK(studied("n / runtime", "weak", {10, 8}) == expected);
    CHECK(studied("runtime / n", "weak", {0.1, 0.125}) == expected);
    CHECK(studied("runtime / all", "weak", {0.1, 0.03125}) == expected);
    CHECK(studied("n / runtime", "strong", {10, 32}) == expected);
    CHECK(studied("n / p / runtime", "strong", {10, 8}) == expected);
    CHECK(studied("runtime * p", "strong", {1, 1.25}) == expected);
    // A time without a unit must not be taken for work.
    ScalingRun slow(
        "matrix: {p: [1, 4]}, baseline: {p: 1}, scaling: weak, primary: r, extract: {t: x}, "
        "derive: {r: {formula: p / t, unit: 1/s}}",
        {1, 1}, "r");
    slow.report.cases[0].metrics.push_back({.key = "t", .value = 1});
    slow.report.cases[1].metrics.push_back({.key = "t", .value = 4});
    slow.report.comparisons = compare_with_baselines(slow.expanded.plan, slow.report.cases);
    CHECK(slow.studied() == "0:1:1 0:4:0.25");
    CHECK_HAS(
        ScalingRun("matrix: {p: [1, 4]}, baseline: {p: 1}, scaling: weak" + own_rate, {1, 1}, "r")
            .as("json"),
        "if r counts steps or the work of one rank");
}

TEST_CASE("processors are ranks times threads") {
    const std::string both = "matrix: {ranks: [1, 4], t: [1, 2]}" + hybrid;
    CHECK(ScalingRun(both + ", baseline: {ranks: 1, t: 1}", {8, 4, 4, 2}).studied() ==
          "0:1:1 0:2:1 0:4:0.5 0:8:0.5");
    CHECK(ScalingRun(both + ", baseline: {ranks: 1}", {8, 4, 4, 2}).studied() ==
          "0:1:1 1:1:1 0:4:0.5 1:4:0.5");
    const std::string listed =
        "matrix: {include: [{ranks: 1, t: 2}, {ranks: 2, t: 1}, {ranks: 2, t: 4}]}, "
        "baseline: {ranks: 1}";
    const ScalingRun run(listed + hybrid, {8, 8, 2});
    CHECK(run.studied() == "0:1:1 0:1:1 0:4:1");
    CHECK_HAS(run.section("scaling"), ">ranks × threads, relative to the baseline<");
    CHECK(ScalingRun(listed + hybrid + ", device: cuda", {8, 4, 4}).studied() ==
          "0:1:1 0:2:1 0:2:1");
}

TEST_CASE("a size or a compiler in the baseline does not count as processors") {
    CHECK(ScalingRun("matrix: {n: [10, 20], t: [1, 2]}, threads: $t, baseline: {n: 10, t: 1}",
                     {8, 4, 16, 8})
              .studied() == "0:1:1 0:2:1 - -");
    const std::string compilers = "matrix: {cc: [a, b], t: [1, 2]}, baseline: {cc: a, t: 1}";
    CHECK(ScalingRun(compilers, {8, 4, 4, 4}).studied() == "- - - -");
    CHECK(ScalingRun(compilers + ", threads: $t", {8, 4, 4, 4}).studied() ==
          "0:1:1 0:2:1 2:1:1 2:2:0.5");
}

TEST_CASE("perfect scaling lies on the ideal line, and replaces the sweep") {
    for (const auto& [keys, values] :
         Named<std::vector<double>>{{"matrix: {p: [2, 8]}", {8, 2}},
                                    {"matrix: {p: [2, 256]}", {128, 1}},
                                    {"matrix: {p: [2, 8]}, scaling: weak", {8, 8}}}) {
        const ScalingRun run(keys + ", baseline: {p: 2}", values);
        const std::string chart = run.section("scaling");
        CHECK(between(chart, R"(class="s0 " points=")", "\"").at(0) ==
              between(chart, R"(class="s7 dashed" points=")", "\"").at(0));
        CHECK_HAS(chart, keys.ends_with("weak") ? "efficiency (%) against p" : "\"speed-up");
        CHECK(run.section("sweeps") == "");
    }
    const ScalingRun sizes("matrix: {n: [1, 2], p: [1, 2]}, baseline: {p: 1}", {2, 1, 4, 2});
    CHECK(between(sizes.section("sweeps"), "<span>", ";") == Strings{"runtime by n"});
    CHECK(ScalingRun("matrix: {p: [1, 2]}", {2, 1}).section("scaling") == "");
}

TEST_CASE("a scaling chart has a curve for each compiler, and names the points that it lacks") {
    const ScalingRun run("matrix: {cc: [a, b, c], p: [1, 2, 4]}, baseline: {p: 1}",
                         {8, 4, 4, 6, 0, 2, 0, 1, 1});
    const std::string chart = run.section("scaling");
    CHECK(between(chart, "</svg>cc=", "<") == Strings{"a, p", "b, p"});
    CHECK_HAS(chart, "<title>b[cc=b,p=4]@p: 2 s, efficiency 75%</title>");
    CHECK(between(chart, "<polyline class=\"s1", ">").empty());
    CHECK_HAS(chart,
              "Left out: b[cc=b,p=2]@p (failed), b[cc=c,p=1]@p (failed), b[cc=c,p=2]@p (its "
              "baseline did not pass), b[cc=c,p=4]@p (its baseline did not pass).");
}

TEST_CASE("the page lists each set of libraries once, and has toolchains, nodes and --set") {
    ScalingRun run("matrix: {n: [a, b, c, d]}", {1, 1, 1, 1});
    run.report.cases[0].libraries = run.report.cases[2].libraries =
        LibraryList(Pairs{{"/lib/libmpi.so", "12"}});
    run.report.cases[3].libraries = LibraryList(Pairs{{"/lib/libmpi.so", "40"}});
    run.report.cases[3].nodes = "n[1-2]";
    run.expanded.plan.builds = {{.id = "build"}};
    run.report.builds = {{.status = Status::passed, .toolchain = {{"cc", "gcc <12>"}}}};
    run.expanded.plan.overrides = {{"n", {"a", "b"}}};
    CHECK(between(run.section("software"), "<li>", "<") ==
          Strings{"cc: gcc &lt;12&gt;", "/lib/libmpi.so: 12", "/lib/libmpi.so: 40"});
    CHECK(between(run.section("cases"), "libraries: set ", " ") == Strings{"1", "1", "2"});
    CHECK_HAS(run.section("cases"), "nodes: n[1-2]");
    CHECK_HAS(run.as("html"), " · --set n=a,b</p>");
}

TEST_CASE("CSV has the parameters, and the speed-up in the row of the compared figure") {
    ScalingRun run(
        "matrix: {p: [1, 4, 8], include: [{p: 1, Node: -1.5e3, x: '-1+2'}, {p: 4, x: '=A1,\"'}]}, "
        "baseline: {p: 1}",
        {8, 4, 0});
    run.report.cases[1].metrics.push_back({.key = "max_rss", .reason = "none"});
    const Strings rows = split(run.as("csv"), "\n");
    REQUIRE(rows.size() == 5);
    CHECK(rows[0] ==
          "run,case,benchmark,partition,node,status,part,metric,unit,source,value,peak,verdict,"
          "change,change_low,change_high,reason,note,variant,baseline,speedup,scaling,efficiency,"
          R"("p","parameter.Node","x")");
    CHECK(rows[1].ends_with(R"(]@p",1,strong,1,1,-1.5e3,"'-1+2")"));
    CHECK(rows[2].ends_with(R"(]@p",2,strong,0.5,4,,"'=A1,""")"));
    CHECK(rows[3].ends_with(R"("none",,,,,,,4,,"'=A1,""")"));
    CHECK(rows[4] == R"(,"b[p=8]@p","b","p",,"failed",,,,,,,,,,,"crash",,,,,,,8,,)");
}

TEST_CASE("CSV is written a row at a time") {
    const ScalingRun run("matrix: {n: 1..50, p: 1..40}, baseline: {p: 1}",
                         std::vector<double>(2000, 1));
    std::size_t pieces = 0;
    csv_report(run.report, [&](std::string_view /*row*/) { ++pieces; });
    CHECK(pieces == 2001);
}

}  // namespace daisyflow::test
