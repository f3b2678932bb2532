// Which edits of a workflow keep a series, and which start a new one.
#include <doctest/doctest.h>

#include "model/case_matching.h"
#include "model/history_series_key.h"
#include "model/shell_script_normalisation.h"
#include "regression/baseline_by_commit.h"
#include "regression/history_series_lookup.h"
#include "regression/missing_figure_warnings.h"
#include "regression/missing_figures.h"
#include "tests/support/workflows.h"

namespace daisyflow::test {
namespace {

std::string series_of(const std::string& keys, const std::string& metric) {
    const Expanded expanded = expand_benchmark(keys);
    REQUIRE(expanded.errors == "");
    const Case& one = expanded.plan.cases.at(0);
    return joined_without_unit(
        {.case_id = one.id, .definition = measurement_digest(expanded.plan, one, metric)});
}

void check_edits(const std::string& rest, const Pairs& edits, bool keep_the_series,
                 const std::string& metric = "runtime") {
    for (const auto& edit : edits) {
        INFO(edit.first, " against ", edit.second);
        CHECK((series_of(rest + edit.first, metric) == series_of(rest + edit.second, metric)) ==
              keep_the_series);
    }
}

}  // namespace

TEST_CASE("a script's layout is left out, but no blank that could count") {
    for (const auto& edit : Pairs{{"  ./a   -n\t5 \n\n", "./a -n 5"},
                                  {"# why\n./a \\\n  -n 5 # five\n\n  ./b\n", "./a -n 5\n./b"},
                                  {"a &&\n  b |\n  c", "a && b | c"},
                                  {R"(a "${n}" ${n}/x ${n}x $${n})", R"(a "$n" $n/x ${n}x $${n})"},
                                  {"a  $(b   c)\n", "a $(b c)"},
                                  {"a  <<E\n x  y\nE\n", "a <<E\n x  y\nE"}})
        CHECK(normalised_script(edit.first) == edit.second);
    for (const std::string script :
         {"a 'x  y' \"x  # y\"", "a x\\  y", "a x\\ ", "a x#y $# z", "a \\|\nb", "a '\n\n  b'",
          "a \"$(b \"x  y\")\"", "a ${x:-y  #z}", "a `b \\`c  d\\``", "a $'\\'  x'", "a x\\\n y",
          "[[ x =~ (a  b) ]]", "a @(x  y)", R"(a "\"  x")", "a 'open  ", "a <<E\nx "})
        CHECK(normalised_script(script) == script);
}

TEST_CASE("a tidied workflow keeps its series") {
    check_edits("command: a, ",
                {{"matrix: {n: [8], o: ['x,y']}", "matrix: {o: ['x,y'], n: 8}"},
                 {"cwd: sub/dir", "cwd: ./sub//dir/"},
                 {"cwd: .", ""},
                 {"cwd: $d/, matrix: {d: x}", "cwd: '${d}', matrix: {d: x}"},
                 {"env: {A: 1, B: $A}", "env: {B: '${A}', A: '1'}"},
                 {"device: CPU, warmup: 0, control: false", ""},
                 {"slurm: {nodes: 1, tasks: 1, exclusive: true, gpus: 0}", ""},
                 {"slurm: {nodes: 2}", "slurm: {nodes: 2, tasks: 2}"},
                 {"setup: [x, y]", R"(setup: "x\ny\n")"},
                 {"measurements: 3, timeout: 5, threshold: 9%, teardown: x, in_place: true", ""},
                 {"modules: [gcc], tags: {a: b}, metrics: [energy], slurm: {memory: 1G}", ""}},
                true);
    check_edits("kernel: stream, ",
                {{"with: {size: 1GiB, iterations: 1e3}", "with: {iterations: 1000, size: 1024MiB}"},
                 {"with: {op: Triad, isa: auto}, device: cpu", ""},
                 {"with: {size: $s}, matrix: {s: 1GiB}", "with: {size: $s}, matrix: {s: 1024MiB}"},
                 {"threads: 2", "with: {threads: 2}"}},
                true);
    check_edits("kernel: memory_latency, ", {{"threads: 1", ""}}, true);
    CHECK(normalised_key({.hardware = "EPYC (1 threads)"}) == normalised_key({.hardware = "EPYC"}));
    check_edits("command: a, extract: ",
                {{"{t: x}", "{t: {regex: x, better: lower}, u: y}"},
                 {"{t: {json: /x}}", "{t: {json: /x, from: stdout}}"},
                 {"{t: {regex: x, file: ./log}}", "{t: {file: log, regex: x}}"}},
                true, "t");
}

TEST_CASE("an edit of what is measured, or of how it is read, starts a new series") {
    check_edits("command: a, ",
                {{"matrix: {n: 1e3}", "matrix: {n: 1000}"},
                 {"matrix: {v: 3.1}", "matrix: {v: 3.10}"},
                 {"matrix: {x: 'p,k=1', y: 'p,k=2'}", "matrix: {x: 'p,k=2', y: 'p,k=1'}"},
                 {"env: {A: 1e3}", "env: {A: 1000}"},
                 {"env: {A: '${B:-x}'}", "env: {A: '${B:-y}'}"},
                 {"env: {A: $B}", "env: {A: $$B}"},
                 {"cwd: link/..", ""},
                 {"cwd: /a", "cwd: a"},
                 {"cwd: ./$D", "cwd: $D"},
                 {"warmup: 1", ""},
                 {"setup: x", ""},
                 {"threads: 1", ""},
                 {"control: true", ""},
                 {"device: cuda", ""},
                 {"slurm: {exclusive: false}", ""},
                 {"slurm: {tasks: 2}", "slurm: {nodes: 1, tasks: 2}"}},
                false);
    check_edits("kernel: stream, ", {{"with: {op: copy}", ""}, {"threads: 1", ""}}, false);
    check_edits("command: a, extract: ",
                {{"{t: x}", "{t: y}"},
                 {"{t: {regex: x, match: first}}", "{t: {regex: x, match: last}}"},
                 {"{t: {regex: x, from: stdout}}", "{t: {regex: x, from: stderr}}"},
                 {"{t: {regex: x, file: a}}", "{t: {regex: x, file: b}}"},
                 {"{t: {regex: x, unit: s}}", "{t: {regex: x, unit: ms}}"},
                 {"{t: {regex: x, unit: rows}}", "{t: {regex: x, unit: cells}}"}},
                false, "t");
    check_edits("command: a, extract: ",
                {{"{flop_dp: {regex: x, unit: FLOP}}", "{flop_dp: {regex: y, unit: FLOP}}"}}, false,
                "flops_dp");
}

TEST_CASE("the cases of two runs are matched whatever the order of their axes") {
    const Plan one = expand_benchmark("command: a, matrix: {n: [1, 2], v: [3.1]}").plan;
    const Plan other = expand_benchmark("command: a, matrix: {v: [3.10, 3.1], n: [2]}").plan;
    CHECK(same_cases(one, other) == std::vector<std::optional<std::size_t>>{std::nullopt, 1});
    CHECK(same_cases(other, one) == std::vector<std::optional<std::size_t>>{std::nullopt, 1});
}

TEST_CASE("a figure is not missed if only later commits, or old ones that ran again, have it") {
    Plan plan = expand_benchmark("command: a").plan;
    const Report report{.plan = &plan, .cases = std::vector<Result>{{.status = Status::skipped}}};
    History history{.runs = {{}},
                    .contexts = {{{"commit", "later"}}},
                    .series = {{{"b@p", "runtime"}, Better::lower, true, {{}}},
                               {{"c@p", "runtime"}, Better::lower, true, {{}}}}};
    CHECK(unmeasured_figures(report, {0}, history).at(0).case_id == "b@p");
    CHECK(removed_figures(report, history).at(0).case_id == "c@p");
    plan.later_commits = {"later"};
    CHECK(unmeasured_figures(report, {0}, history).empty());
    CHECK(removed_figures(report, history).empty());
    plan.later_commits.clear();
    history.contexts[0].emplace_back(old_commit_key, "true");
    CHECK(unmeasured_figures(report, {0}, history).empty());
    CHECK(removed_figures(report, history).empty());
}

TEST_CASE("the warnings stay short when 100,000 figures are missing") {
    const Plan plan;
    Report report{.plan = &plan, .evaluation = Evaluation()};
    report.tally.add(Status::passed);
    for (int i = 0; i < 100'000; ++i) {
        const std::string number = std::to_string(i);
        report.evaluation->missing.push_back(
            {"case" + number, "m" + std::to_string(i % 50), "reason " + number, i % 2 == 0});
    }
    const Strings warnings = warnings_of_unmeasured(report);
    CHECK(warnings.size() == 4);
    CHECK_HAS(warnings.at(0), "m1 of case1 (reason 1)");
    CHECK(join(warnings, "").size() < 3000);
    CHECK_HAS(warning_of_removed(report), "; and 17 more metrics");
    CHECK(warning_of_removed(report).size() < 3000);
}

}  // namespace daisyflow::test
