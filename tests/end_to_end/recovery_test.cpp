// Killed keepers and workers, damaged files, a full disk, and runs that meet on one machine.
#include "tests/end_to_end/sandbox.h"

namespace daisyflow::test {
namespace {

constexpr const char* four_cases =
    "steps: {run: {a: {command: echo $n, matrix: {n: 1..4}, measurements: 1, extract: {x: "
    "'\\d'}}}}";
constexpr const char* waits_for_go = "until [ -e $T/go ]; do sleep 0.05; done";
constexpr const char* own_processes = "pgrep -f \"/daisyflow-[a-z]* $DAISYFLOW_HOME/\"";

}  // namespace

TEST_CASE("local runs of one user take turns, and the wait is no part of the timeout") {
    const Sandbox box;
    box.write("a.yaml", std::string("steps: {run: {a: {measurements: 1, command: 'touch $T/a; ") +
                            waits_for_go + "; echo a >>$T/order'}}}");
    box.write("b.yaml",
              "steps: {run: {b: {measurements: 1, timeout: 1s, command: echo b >>$T/order}}}");
    const std::string first =
        box.must("DAISYFLOW_HOME=$T/other daisyflow submit --local --detach a.yaml");
    box.await("test -e $T/a");
    const Strings runs =
        split(box.must("for i in 1 2; do daisyflow submit --local --detach b.yaml; done"), "\n");
    box.await("daisyflow status | grep 'run " + first + " is measuring'");
    box.must("daisyflow cancel " + runs.at(1) + "; sleep 1.5; touch $T/go; daisyflow wait " +
             runs.at(0));
    CHECK(box.trace("order") == "a b");
    box.must("DAISYFLOW_HOME=$T/other daisyflow wait");
}

TEST_CASE("a local run inside a local run does not wait for it") {
    const Sandbox box;
    box.write("inner.yaml", four_cases);
    CHECK(statuses(box.submit("steps: {run: {a: {measurements: 1, timeout: 1, command: daisyflow "
                              "submit --local inner.yaml}}}")) == "passed");
}

TEST_CASE("a killed worker leaves no daemon, and its case passes at the second try") {
    // The worker's second process, its first, and both.
    for (const std::string victims : {"$worker", "$parent", "$parent $worker"}) {
        CAPTURE(victims);
        Sandbox box;
        box.environment["CLEAR"] = victims == "$worker" ? "env -i" : "";
        box.write("bench.yaml", R"(
steps:
  run:
    a:
      setup: |
        exec 9>$T/port; flock -n 9
        setsid $CLEAR /bin/sleep 600 &
      command: '[ -e $T/worker ] || { echo $PPID >$T/worker; sleep 600; }'
      measurements: 1
)");
        box.must("daisyflow submit --local --detach bench.yaml");
        box.await("test -s $T/worker");
        box.must("worker=$(cat $T/worker); parent=$(ps -o ppid= -p $worker); kill -KILL " +
                 victims);
        CHECK(statuses(box.await_report()) == "passed");
        box.must("flock -n $T/port true");
    }
}

TEST_CASE("a detached run is finished although its keeper is killed") {
    Sandbox box;
    bool is_local = true;
    SUBCASE("locally") {}
    SUBCASE("on Slurm") {
        if (!box.start_cluster()) return;
        is_local = false;
        // A keeper is held up in its login, before it can have done anything.
        box.write("../.bash_profile",
                  "export T=$HOME\n[ $SLURM_JOB_NAME != daisyflow-keeper ] || ! mkdir $T/keeper || "
                  "kill -KILL $$\n");
    }
    CHECK(box.submit(
              std::string("steps: {build: '") + waits_for_go + "', run: {a: {command: 'true'}}}", 0,
              "--detach")["status"] == "pending");
    if (is_local) box.await("kill -KILL $(pgrep -f \"/daisyflow-keeper $DAISYFLOW_HOME/\")");
    box.must("touch $T/go");
    CHECK(statuses(box.await_report()) == "passed");
    CHECK(path_exists(box.root() / "keeper") != is_local);
    if (!is_local) box.await_empty_queue();
    box.await(std::string("! ") + own_processes);
}

TEST_CASE("a run whose folder is removed stops, in the middle of a long case too") {
    Sandbox box;
    SUBCASE("locally") {}
    SUBCASE("on Slurm") {
        if (!box.start_cluster()) return;
    }
    static_cast<void>(box.submit(
        "parameters: {partitions: zinnia}\nsteps: {run: {a: {command: 'echo $$ >>$T/ran; sleep "
        "600', matrix: {n: 1..3}}}}",
        0, "--detach"));
    box.await("test -s $T/ran");
    box.must("rm -r $DAISYFLOW_HOME");
    box.await(std::string("! ") + own_processes);
    CHECK_FALSE(path_exists("/proc/" + box.trace("ran")));
    CHECK(split(box.trace("ran"), " ").size() == 1);
}

TEST_CASE("damaged records never replace a report or the history") {
    for (const std::string harm :
         {"truncate -s 2000 records/*", "rm -r records", "rm batches/*", "sed -i 3s/./x/ records/*",
          ": >summary.json; truncate -s 2000 records/*", "rm summary.json records/*"}) {
        CAPTURE(harm);
        const Sandbox box;
        static_cast<void>(box.submit(four_cases));
        box.await(std::string("! ") + own_processes);
        const std::string digests =
            "cat $DAISYFLOW_HOME/{runs/*/report.*,history/*/*/*/*.tsv} | md5sum";
        const std::string before = box.must(digests);
        box.must("cd $DAISYFLOW_HOME/runs/*; " + harm);
        for (const std::string command : {"wait", "status", "resume", "cancel", "report"}) {
            const Ran ran = box.run("daisyflow " + command);
            CHECK(ran.status == 3);
            CHECK_HAS(ran.err, "of the run's 4 results");
        }
        CHECK(box.must(digests) == before);
    }
}

TEST_CASE("a damaged summary costs nothing, and a plan that is cut short is named") {
    const Sandbox box;
    const json report = box.submit(four_cases, 1, "--against main");
    box.await(std::string("! ") + own_processes);
    box.must("cd $DAISYFLOW_HOME/runs/*; : >summary.json");
    CHECK(box.run("daisyflow report --json").document() == report);
    CHECK(box.run("daisyflow list --json").document()["runs"][0]["status"] == "failed");
    // The second is a plan of the first release, which does not say how many cases it has.
    for (const std::string edit : {"'$d'", "'s/\"stored_cases\":4,//'"}) {
        box.must("sed -i " + edit + " $DAISYFLOW_HOME/runs/*/plan.jsonl");
        const Ran ran = box.run("daisyflow report");
        CHECK_HAS(ran.err, "plan.jsonl");
        CHECK_HAS(ran.err, "is damaged");
    }
}

TEST_CASE("a command or build that finds the disk full is lost, and passes once there is room") {
    const Sandbox box;
    if (skip_unless(box.run("unshare -rm mount -t tmpfs none $T").status == 0, "namespaces"))
        return;
    box.write("script", R"(mkdir -p $DAISYFLOW_HOME; mount -t tmpfs -o size=4m none $DAISYFLOW_HOME
head -c 3M /dev/zero >$DAISYFLOW_HOME/ballast
daisyflow submit --local --json bench.yaml >$T/first; echo $? >$T/status
rm $DAISYFLOW_HOME/ballast; daisyflow resume --json)");
    for (const std::string steps :
         {"run: {a: {command: 'head -c 1500K /dev/zero >$DAISYFLOW_OUTPUT/x', measurements: 1}}",
          "build: 'head -c 1500K /dev/zero >x || { rm x; false; }', run: {a: {command: 'true'}}"}) {
        box.write("bench.yaml", "steps: {" + steps + "}");
        CHECK(statuses(box.run("unshare -rm bash script").document()) == "passed");
        CHECK(box.trace("status") == "3");
        CHECK_HAS(box.trace("first"), "is full, and the ");
    }
}

TEST_CASE("a case that only speaks of a full disk has failed, and keeps its output") {
    const Sandbox box;
    if (skip_unless(std::filesystem::space(box.root()).available > 1'000'000'000, "disk-space"))
        return;
    const json report = box.submit(
        "steps: {run: {a: {command: 'echo 1 >$DAISYFLOW_OUTPUT/x; echo Disk quota exceeded; echo "
        ">/dev/full'}}}",
        1);
    CHECK(statuses(report) == "failed");
    CHECK(read_file(Path(report["cases"][0]["output"]) / "1/x") == "1\n");
}

TEST_CASE("an empty id never selects somebody else's run") {
    const Sandbox box;
    const std::string run = box.submit(four_cases)["run"];
    for (const std::string& command :
         Strings{"report ''", "status ''", "wait ''", "cancel ''", "resume ''", "prune ''",
                 "accept ''", "logs '' a", "compare '' " + run, "compare " + run + " ''"}) {
        CAPTURE(command);
        const Ran ran = box.run("daisyflow " + command);
        CHECK(ran.status == 2);
        CHECK_HAS(ran.err, "the id is empty");
        CHECK(ran.out.empty());
    }
}

}  // namespace daisyflow::test
