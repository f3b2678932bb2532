// Series across edits of a workflow, and figures that go missing.
#include "tests/end_to_end/sandbox.h"

namespace daisyflow::test {
namespace {

constexpr const char* workflow = R"(name: bench
notify: cat >>$T/told
steps:
  run:
    solver:
      command: cat $T/cost
      measurements: 1
      matrix: {n: [8], order: [rows]}
      primary: cost
      extract:
        cost: {regex: '^cost (.*)', better: lower}
        other: {regex: 'other (\d+)', unit: s}
    mesher: {command: echo 3, measurements: 1, extract: {cost: {regex: '\d', unit: s}}, primary: cost}
)";

constexpr const char* tidy =
    R"(s/n: .8., order: .rows./order: rows, n: 8/; s/command: cat/command: |\n        cat/)";

class Project : public Sandbox {
public:
    Project() {
        write("bench.yaml", workflow);
        must("git init -q -b main; git config user.name t; git config user.email t@localhost");
        edit("");
        for (const char* cost : {"100", "101", "99", "100", "101", "100"}) {
            costs(std::string(cost) + " ms");
            must("daisyflow submit --local bench.yaml");
        }
    }

    void costs(const std::string& cost) const {
        must("printf 'cost %s\\nother 4\\n' '" + cost + "' >$T/cost");
    }

    void edit(const std::string& script) const {
        must("sed -i " + shell_quoted(script) + " bench.yaml; git add -A; git commit -qm edit");
    }

    [[nodiscard]] json night(int status, const std::string& flags = "--confirm") const {
        const Ran ran = run("daisyflow submit --local --json bench.yaml " + flags);
        INFO(ran.out, ran.err);
        CHECK(ran.status == status);
        return ran.document();
    }

    // The released program's digest of the solver's cost, in files with its shorter head.
    void make_history_older() const {
        must(R"(sed -Ei '1s/\tcomplete$//; /^[wu]\t/{/^w\tsolver[^\t]*\tcost\t/!d}
                s/\tm[0-9a-f]{16}\t/\tc28d057373d04c3b\t/' $(find $DAISYFLOW_HOME/history -name '*.tsv'))");
    }

    [[nodiscard]] std::string lengths_of_series() const {
        return must(R"(daisyflow history bench --json | jq -c '[.series[] |
            select(.metric == "cost" and .case != "mesher@local") | .values | length]')");
    }
};

const json& cost_in(const json& report) {
    return report.at("cases").at(0).at("metrics").at("cost");
}

}  // namespace

TEST_CASE("verdicts, history, compare, accept and the page follow a tidied workflow") {
    const Project box;
    const std::string before = box.night(0)["run"];
    box.edit(tidy);
    box.costs("0.2 s");
    const json report = box.night(1);
    CHECK(report["cases"][0]["id"] == "solver[order=rows,n=8]@local");
    CHECK(cost_in(report)["verdict"] == "regressed");
    CHECK(report["warnings"].empty());
    CHECK(report["missing"].empty());
    CHECK(box.lengths_of_series() == "[8]");
    CHECK_HAS(box.must("daisyflow report --format html"), "100 ms in run " + before);
    const json compared = box.run("daisyflow compare --json " + before).document();
    CHECK(cost_in(compared)["verdict"] == "regressed");
    CHECK(compared["only_in_a"].empty());
    box.must("daisyflow accept");
    box.edit("s/order: rows, n: 8/n: 8, order: rows/");
    CHECK(cost_in(box.night(0))["baseline"] == 0.2);
}

TEST_CASE("a new series says so once") {
    const Project box;
    box.edit("s/better: lower/better: lower, match: last/");
    box.costs("200 ms");
    const json report = box.night(0);
    CHECK(cost_in(report)["verdict"] == "inconclusive");
    CHECK(cost_in(report)["verdict_reason"] ==
          "a new series starts, because the definition changed");
    CHECK(report["warnings"] ==
          json{"a new series starts, which is not compared with earlier runs: the definition "
               "changed for solver[n=8,order=rows]@local"});
    CHECK(box.night(0)["warnings"].empty());
    box.costs("200 MB");
    CHECK_HAS(box.night(0)["warnings"].dump(), "the unit changed for solver");
    box.must(R"(sed -i 's/\toutput\t/&old /' $(find $DAISYFLOW_HOME/history -name '*.tsv'))");
    CHECK_HAS(box.night(0)["warnings"].dump(), "the hardware changed for solver");
}

TEST_CASE("older history files stay the baseline of a tidied workflow") {
    const Project box;
    box.make_history_older();
    const std::string delete_runs = "rm -r $DAISYFLOW_HOME/runs/*";
    std::string runs = "[7]";
    SUBCASE("tidied at once, in a way that only the stored plans tell") {
        box.edit("s/^      primary: cost/&\\n      device: cpu/");
    }
    SUBCASE("tidied at once, with the runs deleted") {
        box.must(delete_runs);
        box.edit(tidy);
    }
    SUBCASE("tidied later, with the runs deleted") {
        box.must(delete_runs + "; daisyflow submit --local bench.yaml; " + delete_runs);
        box.edit("s/^      primary: cost/&\\n      device: cpu/");
        runs = "[8]";
    }
    box.costs("200 ms");
    CHECK(cost_in(box.night(1))["verdict"] == "regressed");
    CHECK(box.lengths_of_series() == runs);
}

TEST_CASE("older history files are no baseline for a figure that is now read differently") {
    const Project box;
    box.make_history_older();
    box.edit("s/better: lower/better: lower, match: last/");
    box.costs("200 ms");
    CHECK_HAS(box.night(0)["warnings"].dump(), "the definition changed for solver");
    CHECK(box.lengths_of_series() == "[6,1]");
}

TEST_CASE("what a workflow no longer has is named, and on its own branch once") {
    const Project box;
    CHECK(box.night(0, "--only solver")["missing"].empty());
    box.must("git checkout -qb topic");
    box.edit("/mesher/d; /other:/d");
    const json missing = json::parse(R"([
        {"case": "solver[n=8,order=rows]@local", "metric": "other", "removed": true,
         "reason": "the workflow no longer watches it"},
        {"case": "mesher@local", "metric": null, "removed": true,
         "reason": "the workflow no longer has the case"}])");
    CHECK(box.night(0, "--against main")["missing"] == missing);
    CHECK(box.night(0, "--against main --only solver")["missing"] == missing);
    CHECK_HAS(box.must("daisyflow report"),
              "the workflow no longer has or watches these, which the runs of 'main' had: "
              "mesher@local; other of solver[n=8,order=rows]@local");
    box.must("git checkout -q main; git merge -q topic");
    CHECK(box.night(0)["missing"] == missing);
    CHECK(box.night(0)["warnings"].empty());
}

TEST_CASE("a case that only a run with uncommitted changes had is not missed") {
    const Project box;
    box.must("echo '    trial: {command: echo, measurements: 1}' >>bench.yaml");
    CHECK(box.night(0, "")["cases"].size() == 3);
    box.must("git checkout -q .");
    CHECK(box.night(0)["missing"].empty());
}

TEST_CASE("cases of other partitions, or of local runs, are not missed") {
    Sandbox box;
    if (!box.start_cluster()) return;
    const auto on = [](const std::string& partitions) {
        return "parameters: {partitions: [" + partitions +
               "]}\nsteps: {run: {a: {command: uname, measurements: 1}}}";
    };
    for (const char* flags : {"", "--partition zinnia", "--local"})
        CHECK(box.submit(on("zinnia, chamomile"), 0, flags)["missing"].empty());
    json missing = box.submit(on("zinnia"))["missing"];
    CHECK(missing.size() == 1);
    CHECK(missing[0]["case"] == "a@chamomile");
}

TEST_CASE("a check fails for a watched case that is skipped, until a run is accepted") {
    const Project box;
    box.edit("s/mesher: {/&threads: 30000, /");
    CHECK_HAS(box.night(0, "")["warnings"].dump(), "lacks: mesher@local (the case was skipped: ");
    CHECK(box.trace("told").empty());
    CHECK(box.night(1)["missing"][0]["case"] == "mesher@local");
    CHECK(box.night(1)["missing"][0]["removed"] == false);
    CHECK_HAS(box.trace("told"), "lacks: mesher@local");
    CHECK_HAS(box.run("daisyflow report --format junit").out,
              "<failure message=\"earlier runs have figures that this one lacks: mesher@local");
    CHECK_HAS(box.run("daisyflow report --format html").out, "The run failed");
    CHECK_HAS(box.run("truncate -s0 $DAISYFLOW_HOME/runs/*/summary.json; daisyflow list").out,
              "figures are missing");
    CHECK(box.night(1, "--against main")["missing"].size() == 1);
    box.must("daisyflow accept");
    CHECK(box.night(0, "--against main")["missing"].empty());
    CHECK(box.night(1)["missing"].size() == 1);
    box.must("daisyflow accept");
    CHECK(box.night(0)["warnings"].empty());
}

TEST_CASE("a check fails for a watched figure that has become null") {
    const Sandbox box;
    const std::string text = "steps: {run: {a: {command: uname, measurements: 1, metrics: [energy]";
    CHECK(box.submit(text + ", sources: {forbid: [rapl, likwid]}}}}", 0, "--confirm")["missing"]
              .empty());
    box.must(R"(sed -i 's/^u\(\t[^\t]*\t\)max_rss\tB/w\1energy\tJ/' \
                $(find $DAISYFLOW_HOME/history -name '*.tsv'))");
    json report = box.submit(text + ", sources: {forbid: [rapl, likwid]}}}}", 1, "--confirm");
    CHECK(report["missing"][0]["metric"] == "energy");
    CHECK(report["missing"][0]["reason"] == report["cases"][0]["metrics"]["energy"]["reason"]);
    CHECK_HAS(report["warnings"].dump(), "lacks: energy of a@local");
}

TEST_CASE("a run in which nothing was measured says so, and fails if it is a check") {
    const Sandbox box;
    const std::string text = "steps: {run: {a: {command: uname, threads: 30000}}}";
    CHECK_HAS(box.submit(text)["warnings"].dump(), "nothing was measured");
    CHECK(box.submit(text, 1, "--confirm")["status"] == "failed");
}

}  // namespace daisyflow::test
