// Branches and commits as names of runs, and the commands that edit a history.
#include "tests/end_to_end/sandbox.h"

namespace daisyflow::test {
namespace {

constexpr const char* two_benchmarks = R"(name: bench
steps:
  run:
    solver:
      command: cat $T/cost
      measurements: 1
      matrix: {n: [8]}
      primary: cost
      extract: {cost: {regex: '\d+', better: lower}}
    mesher:
      command: cat $T/cost; true
      measurements: 1
      primary: cost
      extract: {cost: {regex: '\d+', better: lower}} # last
)";

class Repository : public Sandbox {
public:
    explicit Repository(int nights) {
        write("bench.yaml", two_benchmarks);
        must("git init -q -b main; git config user.name t; git config user.email t@localhost");
        edit("");
        for (int i = 0; i < nights; ++i) night(100 + i % 2, 0, "")["run"].get_to(last);
    }

    void edit(const std::string& script) const {
        must("sed -i " + shell_quoted(script) +
             " bench.yaml; git add -A; git commit -q --allow-empty -m edit");
    }

    json night(int cost, int status, const std::string& flags = "--confirm") const {  // NOLINT
        const Ran ran = run("echo " + std::to_string(cost) +
                            " >$T/cost; daisyflow submit --local --json bench.yaml " + flags);
        INFO(ran.out, ran.err);
        CHECK(ran.status == status);
        return ran.document();
    }

    [[nodiscard]] json ask(const std::string& arguments) const {
        const Ran ran = run("daisyflow " + arguments + " --json");
        INFO(arguments, ran.err);
        REQUIRE(ran.status == 0);
        return ran.document();
    }

    [[nodiscard]] std::string refusal(const std::string& arguments) const {
        const Ran ran = run("daisyflow " + arguments);
        CHECK(ran.status == 2);
        return ran.err;
    }

    // "case metric points" of each watched series.
    [[nodiscard]] std::string series() const {
        return must(R"sh(daisyflow history bench --json |
            jq -r '[.series[] | "\(.case) \(.metric) \(.values | length)"] | sort | join(", ")')sh");
    }

    std::string last;
};

std::string verdict_of(const json& report, std::size_t index, const char* figure = "cost") {
    return report.at("cases").at(index).at("metrics").at(figure).at("verdict");
}

}  // namespace

TEST_CASE("a branch or a commit names its latest run") {
    const Repository box(2);
    const std::string first = box.must("git tag v1; git rev-parse HEAD");
    const std::string partial = box.night(100, 0, "--only mesher")["run"];
    box.must("sed 's/name: bench/name: other/' bench.yaml >other.yaml; git checkout -qb feature");
    box.edit("");
    const std::string clean = box.night(100, 0, "")["run"];
    box.must("echo >>bench.yaml");
    const std::string dirty = box.night(100, 0, "")["run"];
    const std::string other = box.ask("submit --local other.yaml")["run"];

    for (const std::string& name : Strings{"main", "v1", "HEAD~1", first, first.substr(0, 7)}) {
        CHECK(box.ask("report " + name)["run"] == box.last);
        CHECK(box.ask("status " + name)["run"] == partial);
    }
    CHECK_HAS(box.run("daisyflow report main").err,
              "1 later run was passed over; the latest, " + partial + ", left out some cases.");
    CHECK(box.ask("report HEAD")["run"] == clean);
    CHECK(box.ask("wait feature")["run"] == other);
    CHECK_HAS(box.ask("logs main").dump(), partial);
    CHECK_HAS(box.ask("logs main mesher").dump(), partial);
    CHECK_HAS(box.ask("logs mesher").dump(), other);
    const json compared = box.ask("compare main feature");
    CHECK(compared["a"] == box.last);
    CHECK(compared["b"] == dirty);
    CHECK(box.ask("compare " + partial + " HEAD")["b"] == clean);
    CHECK_HAS(box.refusal("compare main"), "with another run of other");
    CHECK_HAS(box.refusal("report mian"), "did you mean 'main'?");

    const json listed = box.ask("list")["runs"];
    CHECK(listed[0]["branch"] == "main");
    CHECK(listed[0]["commit"] == first);
    CHECK(listed[4]["dirty"] == true);
    CHECK_HAS(box.must("COLUMNS=200 daisyflow list"), " main     " + first.substr(0, 7));
    CHECK_HAS(box.must("COLUMNS=200 daisyflow list"), " (dirty) ");

    // The summaries of earlier releases lack the branch and the commit.
    box.must(R"(for file in $DAISYFLOW_HOME/runs/*/summary.json; do
        jq -c 'del(.project, .branch, .commit, .is_partial)' $file >$T/old; mv $T/old $file; done)");
    CHECK(box.ask("report main")["run"] == box.last);
    CHECK(box.ask("list")["runs"][0]["commit"] == first);
}

TEST_CASE("a name of several runs is refused with the choices") {
    const Repository box(1);
    const std::string start = box.must("git rev-parse --short=8 HEAD");
    const auto submit_with = [&](const std::string& variable) -> std::string {
        return box.run(variable + " daisyflow submit --local --json bench.yaml").document()["run"];
    };
    const std::string elsewhere = submit_with("DAISYFLOW_PROJECT=elsewhere");
    CHECK(box.ask("report main")["run"] == box.last);
    const Ran outside = box.run("cd $T; daisyflow report main");
    CHECK(outside.status == 2);
    CHECK_HAS(outside.err, elsewhere + " (the project elsewhere)");
    const std::string on_branch = submit_with("DAISYFLOW_BRANCH=" + start);
    CHECK_HAS(box.refusal("accept " + start), on_branch + " (the branch " + start + ")");
}

TEST_CASE("a command that changes a run takes none of another branch or project") {
    const Repository box(2);
    const json compared = box.ask("compare main main");
    CHECK(compared["a"] == box.ask("list")["runs"][0]["run"]);
    CHECK(compared["b"] == box.last);
    box.must("git checkout -qb feature");
    CHECK(box.ask("report feature")["run"] == box.last);
    for (const std::string command :
         {"cancel", "resume", "prune", "accept", "history bench --drop"})
        CHECK_HAS(box.refusal(command + " feature"), "belongs to the branch main");
    CHECK(box.ask("cancel HEAD")["run"] == box.last);
    CHECK_HAS(box.run("git init -q $T/other; cd $T/other; daisyflow cancel main").err,
              "belongs to the project");
}

TEST_CASE("a branch may look like the start of an id") {
    const Repository box(1);
    const std::string number = box.last.substr(0, 2);
    CHECK(box.ask("status " + number)["run"] == box.last);
    box.must("git checkout -qb " + number);
    const std::string own = box.night(100, 0, "")["run"];
    box.must("git checkout -q main");
    const std::string later = box.night(100, 0, "")["run"];
    CHECK(box.ask("cancel " + number)["run"] == own);
    CHECK(box.ask("history bench --drop " + number)["run"] == own);
    box.must("cd $DAISYFLOW_HOME/runs; rm -r " + later + "; mv " + own + " 1999" + own.substr(4));
    CHECK_HAS(box.refusal("prune " + number), "is ambiguous");
}

TEST_CASE("a missing figure is accepted case by case, and a failed case is not") {
    const Repository box(4);
    box.must("git checkout -qb feature");
    box.edit("s/^    mesher:/    other: {command: 'true'}\\n&\\n      setup: exit 1/");
    box.night(100, 1, "--against main");
    CHECK_HAS(box.refusal("accept --only mesher"), "has the status 'failed'");
    CHECK(box.ask("accept --only '*r*'")["cases"] == json{"solver[n=8]@local", "other@local"});

    // These are skipped for lack of cores, and not by their `skip_if`.
    box.must("git checkout -q main");
    box.edit(
        "s/^      measurements: 1/&\\n      threads: 999\\n      skip_if: exit 1/; "
        "s/^  run:/&\\n    other: {command: 'true'}/");
    CHECK(box.night(100, 1)["missing"].size() == 2);
    box.must("daisyflow accept --only mesher");
    CHECK(box.night(100, 1)["missing"].size() == 1);
}

TEST_CASE("accepting some cases leaves the others regressed") {
    const Repository box(6);
    const std::string slow = box.night(200, 1)["run"];
    CHECK_HAS(box.refusal("accept --only solver --only meshr"), "did you mean 'mesher'?");
    CHECK(box.ask("accept main --only 'solver[n=8]'")["cases"] == json{"solver[n=8]@local"});
    const json report = box.night(200, 1);
    CHECK(verdict_of(report, 0) != "regressed");
    CHECK(verdict_of(report, 1) == "regressed");
    box.must("daisyflow accept --only 'mesh*' " + slow);
    box.night(200, 0);
}

TEST_CASE("a dropped run leaves the baseline and comes back") {
    const Repository box(6);
    const std::string bad = box.night(200, 1)["run"];
    box.must("daisyflow accept");
    CHECK(box.ask("history bench --drop main")["run"] == bad);
    CHECK(box.ask("history bench --drop " + bad)["changed"] == false);
    CHECK(box.series() == "mesher@local cost 6, solver[n=8]@local cost 6");
    CHECK(box.ask("history bench")["dropped"] == json{bad});
    CHECK(box.run("daisyflow history bench --format csv | grep " + bad).status == 1);
    CHECK(box.ask("list")["runs"].back()["dropped"] == true);
    CHECK(box.ask("report main")["run"] == box.last);
    CHECK_HAS(box.refusal("accept " + bad), "--restore " + bad);
    CHECK(verdict_of(box.night(200, 1), 0) == "regressed");

    box.must("rm -r $DAISYFLOW_HOME/runs/" + bad + "; daisyflow history bench --restore " + bad);
    box.night(200, 0);
    CHECK(box.ask("history bench --drop " + bad)["changed"] == true);
    CHECK_HAS(box.refusal("history bench --drop 1999"), "has no run '1999'");
    CHECK_HAS(box.refusal("history bench --drop 2"), "9 runs start with '2'");
    CHECK_HAS(box.refusal("history bench --drop a --restore b"), "only one of");
    const std::string partial = box.night(100, 0, "--only mesher")["run"];
    CHECK(box.ask("history bench --drop main")["run"] == partial);
}

TEST_CASE("a validation can be dropped, but its checks cannot be renamed") {
    const Repository box(0);
    const json report =
        box.run("echo 1 >$T/cost; daisyflow validate --local --json --workflow bench.yaml")
            .document();
    const std::string id = report["run"];
    CHECK_HAS(box.refusal("history bench --rename solver=cg"), "cannot be renamed");
    CHECK(box.ask("history bench --drop " + id)["project"] == "validation");
}

TEST_CASE("a renamed benchmark or figure continues its series") {
    const Repository box(6);
    CHECK_HAS(box.refusal("history bench --rename solvr=cg"), "did you mean 'solver'?");
    CHECK_HAS(box.refusal("history bench --rename 'solver[n=8]=mesher'"), "has both");
    for (const char* text : {"solver", "solver=", "=cg", "'s*=cg'", "'solver[n=8=cg'"})
        CHECK_HAS(box.refusal(std::string("history bench --rename ") + text), "write OLD=NEW");
    box.must("daisyflow history bench --rename solver=cg");
    CHECK(verdict_of(box.night(100, 0), 0) == "unchanged");
    box.edit("s/solver:/cg:/; s/primary: cost/primary: price/; s/{cost:/{price:/");
    box.must("daisyflow history bench --rename cost=price");
    const json report = box.night(200, 1);
    CHECK(verdict_of(report, 0, "price") == "regressed");
    CHECK(report["missing"].empty());
    CHECK(box.series() == "cg[n=8]@local price 8, mesher@local price 8");
    CHECK_HAS(box.must("daisyflow report --format html"), "7 earlier runs");
    const json compared = box.ask("compare " + box.last);
    CHECK(compared["only_in_a"].empty());
    CHECK(verdict_of(compared, 0, "price") == "regressed");
    CHECK(verdict_of(box.ask("compare main " + box.last), 0) == "improved");

    box.must("daisyflow history bench --undo-rename solver=cg");
    CHECK(box.series() == "cg[n=8]@local price 1, mesher@local price 8, solver[n=8]@local price 7");
    CHECK_HAS(box.refusal("history bench --undo-rename solver=cg"), "has no rename");
    CHECK(box.ask("history bench --rename solver=cg")["joined"] > 0);

    box.edit("s/mesher:/grid:/; s/; true/; sleep 0/");
    box.night(100, 0);
    const Ran apart = box.run("daisyflow history bench --rename mesher=grid");
    CHECK_HAS(apart.err, "stay separate series");
    CHECK(box.series() == "cg[n=8]@local price 9, grid@local price 1, grid@local price 8");
}

TEST_CASE("a regression names the flags and the library that changed") {
    const Repository box(0);
    box.write("main.c", "int main(void) { return 0; }\n");
    box.edit("s/^steps:/&\\n  build: cc -O2 -o program main.c/; s|command: |&./program; |");
    for (int i = 0; i < 5; ++i) box.night(100, 0, "--only solver");
    box.edit("s/-O2 -o program main.c/-O0 -o program main.c -Wl,--no-as-needed -lm/");
    const std::string changed =
        box.night(200, 1, "--only solver --confirm")["cases"][0]["metrics"]["cost"]["also_changed"]
            .dump();
    CHECK_HAS(changed, "cc flags: -O2 to -O0");
    for (const std::string& text : {changed, box.must("COLUMNS=999 daisyflow report"),
                                    box.must("daisyflow report --format markdown"),
                                    box.must("daisyflow report --format html")})
        CHECK_HAS(text, "library libm: newly loaded");
}

TEST_CASE("a run with --set is judged, and leaves the history alone") {
    const Repository box(6);
    const json report = box.night(200, 0, "--set n=8,16");
    CHECK(verdict_of(report, 0) == "regressed");
    CHECK_FALSE(find_case(report, "solver[n=16]@local")["metrics"]["cost"].contains("baseline"));
    CHECK(box.night(100, 0, "--set n=16 --confirm")["missing"].empty());
    CHECK_HAS(box.refusal("accept"), "--set");
    CHECK(box.ask("report main")["run"] == box.last);
    CHECK_HAS(box.must("COLUMNS=200 daisyflow list"), "(--set)");
    CHECK(box.series() == "mesher@local cost 6, solver[n=8]@local cost 6");
}

TEST_CASE("a figure's threshold, and skips that the workflow asks for, fail no check") {
    const Repository box(6);
    box.edit("s/lower}} # last/lower, threshold: 50%}}/");
    const json report = box.night(120, 1);
    CHECK(verdict_of(report, 0) == "regressed");
    CHECK(verdict_of(report, 1) == "unchanged");

    box.edit(
        "s/^    mesher:/&\\n      needs: [solver]/; s/^    solver:/&\\n      skip_if: echo no/");
    const json skipped = box.night(100, 0);
    CHECK(skipped["missing"].size() == 2);
    CHECK_HAS(skipped["warnings"].dump(), "earlier runs measured: solver[n=8]@local, mesher@local");
    box.edit("s/skip_if: echo no/known_failure: a bug\\n      setup: exit 1/");
    CHECK(box.night(100, 0)["missing"].size() == 2);
}

}  // namespace daisyflow::test
