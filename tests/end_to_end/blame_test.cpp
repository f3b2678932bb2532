// Whom a verdict blames, and what it says where it can blame nobody.
#include "tests/end_to_end/sandbox.h"

namespace daisyflow::test {
namespace {

// Its figure is the first line of $T/next if there is one, which is then used up, and else the
// file's. Each measurement adds a line to $T/calls.
class Repository : public Sandbox {
public:
    Repository() {
        write("bench.yaml", R"(name: bench
steps:
  run:
    solver:
      command: echo >>$T/calls; if [ -s $T/next ]; then head -1 $T/next; sed -i 1d $T/next; else cat cost; fi
      measurements: 1
      extract: {cost: {regex: '\S+', unit: s}}
      primary: cost
)");
        must(
            "git init -q -b main; git config --global user.name t; git config --global user.email "
            "t@localhost");
    }

    void commit(const std::string& cost) const {
        must("echo " + cost + " >cost; git add -A; git commit -q --allow-empty -m change");
    }

    void nights(const std::string& costs) const {
        must("for cost in " + costs +
             "; do echo $cost >cost; git add -A; git commit -q --allow-empty -m change; daisyflow "
             "submit --local bench.yaml; done");
    }

    // The figure's fields.
    [[nodiscard]] json check(int status, const std::string& flags) const {
        const Ran ran = run(": >$T/calls; daisyflow submit --local --json bench.yaml " + flags);
        INFO(ran.out, ran.err);
        CHECK(ran.status == status);
        return ran.document().at("cases").at(0).at("metrics").at("cost");
    }

    [[nodiscard]] std::string calls() const { return must("wc -l <$T/calls"); }
};

}  // namespace

TEST_CASE("a large change that the history cannot prove is measured again and named") {
    const Repository box;
    box.nights("100 102 98 102 98");
    box.must("git checkout -qb topic");
    box.commit("115");
    const json cost = box.check(0, "--against main");
    CHECK(cost["verdict"] == "inconclusive");
    CHECK(cost["second_value"] == 115);
    CHECK(cost["smallest_detectable_change"].get<double>() == doctest::Approx(0.157).epsilon(0.01));
    for (const std::string format : {"text", "markdown", "html", "junit"}) {
        const std::string report = box.must("daisyflow report --format " + format);
        CHECK_HAS(report, "the smallest change that this history can show is 15.7%");
        CHECK(report.find("All is well") == std::string::npos);
    }
    box.commit("100");
    box.must("echo 115 >$T/next");
    CHECK_HAS(box.check(0, "--against main").value("verdict_reason", ""),
              "not when it was measured again");
    CHECK(box.must("daisyflow report --json | jq '.warnings | length'") == "0");
}

TEST_CASE("a regression is confirmed only if every repeat shows it") {
    const Repository box;
    box.nights("100 101 99 100 100");
    box.must("printf '150\\n150\\n' >$T/next");
    CHECK(box.check(0, "--confirm")["second_value"] == 100);
    CHECK(box.calls() == "3");
    box.commit("300");
    CHECK(box.check(1, "--confirm")["confirmed"] == true);
    CHECK(box.calls() == "4");
}

TEST_CASE("a request is not blamed for the regression of its target, but for what it adds") {
    const Repository box;
    box.nights("100 101 99 100 101 100 150");
    box.must("git checkout -qb topic");
    box.commit("150");
    const json same = box.check(0, "--against main");
    CHECK(same["verdict"] == "unchanged");
    CHECK_HAS(same.value("verdict_reason", ""), "worse than normal on main too");
    box.commit("190");
    const json worse = box.check(1, "--against main");
    CHECK(worse["baseline"] == 150);
    CHECK(worse["last_good_commit"] == box.must("git rev-parse main"));
    box.commit("100");
    CHECK(box.check(0, "--against main")["baseline"].get<double>() < 101);
}

TEST_CASE("a branch that is behind is judged by the commits that it has") {
    const Repository box;
    box.commit("100");
    box.must("git branch oldest");
    box.nights("100 100");
    box.must("git branch topic");
    box.nights("70 70 70 70");
    box.must("git checkout -q topic");
    box.commit("100");
    const json cost = box.check(0, "--against main");
    CHECK(cost["verdict"] == "unchanged");
    CHECK(cost["baseline"] == 100);
    box.commit("120");
    CHECK(box.check(1, "--against main")["baseline"] == 100);
    box.must("git checkout -q oldest");
    CHECK_HAS(box.check(0, "--against main").value("verdict_reason", ""), "rebase it on main");
}

TEST_CASE("an old commit that is run again is not blamed, and does not disturb later verdicts") {
    const Repository box;
    box.nights("100 100 100 100");
    box.must("git tag old");
    box.nights("70 70 70 70");
    const std::string good = box.must("git rev-parse HEAD");
    box.must("git reset -q --hard old");
    for (int i = 0; i < 3; ++i) CHECK(box.check(0, "--confirm")["verdict"] == "unchanged");
    box.must("git reset -q --hard " + good);
    box.commit("100");
    const json cost = box.check(1, "--confirm");
    CHECK(cost["baseline"] == 70);
    CHECK(cost["last_good_commit"] == good);
}

}  // namespace daisyflow::test
