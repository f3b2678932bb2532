// Which commit a run is filed under, and when it is clean.
#include "tests/end_to_end/sandbox.h"

namespace daisyflow::test {
namespace {

const std::string submission = "daisyflow submit --local --json bench.yaml";

class CommittedProject : public Sandbox {
public:
    explicit CommittedProject(const std::string& steps) {
        write("bench.yaml", "name: bench\nsteps:\n" + steps + "\n");
        must(R"(git config --global user.name t; git config --global user.email t@localhost
echo 100 >cost; git init -q -b main; git add .; git commit -qm first)");
    }

    // Of the last case of the last run; empty if it is clean.
    [[nodiscard]] std::string uncommitted_after(const std::string& script) const {
        must(script);
        const json facts = report()["cases"].back()["circumstances"];
        CHECK(facts["dirty"] == (facts.contains("uncommitted") ? "true" : "false"));
        return facts.value("uncommitted", "");
    }

    [[nodiscard]] json report() const { return run("daisyflow report --json").document(); }

    [[nodiscard]] json later_commits(const std::string& flags) const {
        static_cast<void>(run(submission + flags));
        return run("head -1 $DAISYFLOW_HOME/runs/$(daisyflow report --json | jq -r .run)/plan.*")
            .document()["later_commits"];
    }
};

const std::string plain = "  run: {a: {command: cat cost, measurements: 1}}";

}  // namespace

TEST_CASE("an untracked file makes a run dirty and is named, but the output of runs does not") {
    const CommittedProject box("  run: {a: {command: cat cost >result.$$, measurements: 1}}");
    CHECK(box.uncommitted_after(submission + " >run.json 2>err").empty());
    CHECK(box.uncommitted_after(submission + " 2>/dev/null | tee copy").empty());
    CHECK(box.uncommitted_after(submission + " 2>/dev/null | (sleep 0.01; tee late)").empty());
    box.must(R"(daisyflow report --format junit --output junit.xml
for kind in html csv text; do daisyflow report --format $kind >report.${kind/text/txt}; done)");
    CHECK(box.uncommitted_after(submission).empty());
    CHECK(box.report()["warnings"].empty());

    CHECK(box.uncommitted_after("sleep 0.1; echo 50 >tuning; " + submission) == "tuning");
    CHECK_HAS(box.report()["warnings"].dump(), "does not track: tuning; commit them");
    CHECK(box.uncommitted_after(submission) == "tuning");
    const std::string result = box.must("ls result.* | head -1");
    CHECK(box.uncommitted_after("rm tuning; echo 1 >" + result + "; " + submission) == result);
}

TEST_CASE("a workflow that git ignores, or that lies outside the checkout, makes a run dirty") {
    const CommittedProject box(plain);
    const std::string outside = box.must("cp bench.yaml $T; realpath $T/bench.yaml");
    CHECK(box.uncommitted_after("cp cost $T; GITHUB_REF=refs/heads/main "
                                "daisyflow submit --local $T/bench.yaml") == outside);
    CHECK(box.report()["cases"][0]["circumstances"]["commit"] == box.must("git rev-parse main"));
    CHECK(box.uncommitted_after("ln -sf $T/bench.yaml; git commit -qam link; " + submission) ==
          "bench.yaml");
    CHECK(box.uncommitted_after("git rm -q bench.yaml; git commit -qm gone; cp $T/bench.yaml .; "
                                "echo bench.yaml >.git/info/exclude; " +
                                submission) == "bench.yaml");
}

TEST_CASE("a home inside the checkout leaves it clean") {
    CommittedProject box("  build: 'true'\n" + plain);
    box.environment["DAISYFLOW_HOME"] = box.project() / "home";
    CHECK(box.uncommitted_after(submission + "; " + submission).empty());
}

TEST_CASE("what happens to a checkout while its run waits makes the run dirty") {
    const CommittedProject box(plain);
    const auto after_run_that = [&](const std::string& command) {
        box.write("../first/first.yaml", "steps: {run: {a: {command: '" + command +
                                             "', cwd: $T/project, measurements: 1}}}");
        box.must("daisyflow submit --local $T/first/first.yaml bench.yaml");
        return box.uncommitted_after("true");
    };
    CHECK(after_run_that("echo 500 >cost") == "cost");
    box.must("git checkout -q cost");
    CHECK_HAS(after_run_that("git checkout -q -b topic && git commit -q --allow-empty -m other"),
              "the checkout has left");
    CHECK(box.report()["cases"][0]["circumstances"]["commit"] == box.must("git rev-parse topic"));
}

TEST_CASE("where git refuses to answer, the report says why, and the run is of no branch") {
    const CommittedProject box(plain);
    const json report =
        box.run("GIT_TEST_ASSUME_DIFFERENT_OWNER=1 GITHUB_REF=refs/heads/main " + submission)
            .document();
    CHECK(report["branch"] == "(unknown)");
    CHECK(report["cases"][0]["circumstances"]["dirty"] == "true");
    CHECK_HAS(report["warnings"].dump(), "git config --global --add safe.directory");
    box.must(split(report["warnings"][0].get<std::string>(), "`").at(1));
    CHECK(box.uncommitted_after("GIT_TEST_ASSUME_DIFFERENT_OWNER=1 " + submission).empty());
}

TEST_CASE("a checkout of the fork that a request comes from belongs to the job's project") {
    const CommittedProject box(plain);
    box.write("../event.json", R"({"pull_request": {"head": {"repo": {"full_name": "Fork/b"}}}})");
    box.must("git remote add origin https://github.com/a/b; " + submission);
    box.must(
        "git remote set-url origin https://github.com/fork/b; GITHUB_HEAD_REF=main "
        "GITHUB_REPOSITORY=a/b GITHUB_EVENT_PATH=$T/event.json " +
        submission);
    CHECK(box.must("daisyflow history bench --project github.com/a/b --branch pull/main --json | "
                   "jq '.runs | length'") == "1");
}

TEST_CASE("a submission finds the commits of the history that came after its own") {
    const CommittedProject box(plain);
    box.must(submission + "; git branch topic; git commit -q --allow-empty -m second; " +
             submission);
    const json second = json::array({box.must("git rev-parse main")});
    CHECK(box.later_commits("").empty());
    box.must(
        "git checkout -q topic; git commit -q --allow-empty -m a; git commit -q "
        "--allow-empty -m b");
    CHECK(box.later_commits(" --against main") == second);
    box.must("git checkout -q main; git reset -q --hard HEAD~");
    CHECK(box.later_commits("") == second);

    const Ran shallow = box.run("git clone -q --depth 1 -b topic file://$PWD $T/ci; cd $T/ci; " +
                                submission + " --against main");
    CHECK_HAS(shallow.document()["warnings"].dump(), "`fetch-depth: 0`");
}

}  // namespace daisyflow::test
