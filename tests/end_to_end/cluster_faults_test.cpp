// What a real Slurm does to a run, and what must follow.
#include <csignal>

#include "tests/end_to_end/sandbox.h"

namespace daisyflow::test {
namespace {

// Each case notes that it ran; the second waits for $T/go, and notes its worker.
std::string three_cases(const std::string& parameters = "partitions: zinnia") {
    return "parameters: {" + parameters + R"(}
steps:
  run:
    a:
      command: |
        echo $n >>$T/ran
        if [ $n = 2 ]; then echo $PPID >$T/worker; until [ -e $T/go ]; do sleep 0.05; done; fi
      matrix: {n: 1..3}
      measurements: 1
)";
}

void start_until_second(const Sandbox& box, const std::string& workflow = three_cases()) {
    static_cast<void>(box.submit(workflow, 0, "--detach"));
    box.await("test -s $T/worker");
}

}  // namespace

TEST_CASE("a killed worker keeps its finished cases and the rest run again") {
    Sandbox box;
    if (!box.start_cluster()) return;
    start_until_second(box);
    box.must("kill -KILL $(cat $T/worker); touch $T/go");
    CHECK(statuses(box.await_report()) == "passed passed passed");
    CHECK(box.trace("ran") == "1 2 2 3");
}

TEST_CASE("a task whose node is given up while it runs on has one result for each case") {
    Sandbox box;
    if (!box.start_cluster()) return;
    start_until_second(box, three_cases("partitions: bellis5"));
    // The keeper must not wait behind a job that a dead node never completes. The node is drained
    // too, because a late answer to a ping would return it to service.
    box.must(
        "node=$(squeue -h -t running -o %N); mv $T/worker $T/first-worker; cluster stop $node "
        "KILL\n"
        "scontrol update NodeName=$node State=DRAIN Reason=test\n"
        "scontrol update NodeName=$node State=DOWN Reason=test");
    box.await("test -s $T/worker");
    box.must("kill -0 $(cat $T/first-worker); touch $T/go");
    CHECK(statuses(box.await_report()) == "passed passed passed");
    CHECK(box.must("grep -c 1 $T/ran") == "1");
    box.await("! kill -0 $(cat $T/first-worker)");
    CHECK(statuses(box.run("daisyflow wait --json").document()) == "passed passed passed");
}

TEST_CASE("a pre-empted task runs again") {
    Sandbox box;
    if (!box.start_cluster(
            "PreemptType=preempt/partition_prio\nPreemptMode=CANCEL\nPartitionName=urgent "
            "Nodes=zinnia1 PriorityTier=9"))
        return;
    start_until_second(box);
    box.must("sbatch -p urgent --exclusive -o /dev/null --wrap 'touch $T/go'");
    CHECK(statuses(box.await_report()) == "passed passed passed");
    CHECK(box.trace("ran") == "1 2 2 3");
}

TEST_CASE("a task at its time limit hands on what it could not finish") {
    Sandbox box;
    if (!box.start_cluster()) return;
    box.write("partitions.yaml",
              "partitions: {zinnia: {max_task_time: 1}, tansy: {max_task_time: 1}}");
    const json report = box.submit(R"(
x-once: &once {measurements: 1, partitions: zinnia}
steps:
  run:
    quick: {<<: *once, command: 'true'}
    cut: {<<: *once, command: '! mkdir $T/tried || sleep 600'}
    after: {<<: *once, command: 'true'}
    alone: {<<: *once, command: sleep 600, partitions: tansy}
    behind: {<<: *once, command: 'true', partitions: tansy}
)",
                                   1);
    CHECK(statuses(report) == "passed passed passed timeout passed");
    CHECK(report["cases"][0]["job"] != report["cases"][1]["job"]);
    CHECK_HAS(report["cases"][3]["reason"], "max_task_time");
}

TEST_CASE("a client says that the controller is down and keeps waiting") {
    Sandbox box;
    if (!box.start_cluster("MessageTimeout=2")) return;
    start_until_second(box);
    Background patient = box.start("daisyflow wait");
    box.must("cluster stop ctld");
    box.await("grep -q 'Slurm does not answer.*still waiting' $T/background-*");
    Background impatient = box.start("daisyflow wait");
    box.await("pgrep -P " + std::to_string(impatient.pid()));
    impatient.signal(SIGINT);
    CHECK(impatient.finish() == 130);
    CHECK(box.run("daisyflow submit bench.yaml").status == 3);
    box.must("cluster start ctld; touch $T/go");
    CHECK(patient.finish() == 0);
    CHECK(box.trace("ran") == "1 2 3");
}

TEST_CASE("a job cancelled with scancel is not submitted again and resume runs the rest") {
    Sandbox box;
    if (!box.start_cluster()) return;
    start_until_second(box);
    box.must("scancel --name daisyflow-bench");
    CHECK(statuses(box.await_report()) == "passed cancelled cancelled");
    box.await_empty_queue();
    CHECK(statuses(box.run("touch $T/go; daisyflow resume --json").document()) ==
          "passed passed passed");
    CHECK(box.trace("ran") == "1 2 2 3");
}

TEST_CASE("a throttled array is not finished early and an element cancelled alone stays so") {
    Sandbox box;
    if (!box.start_cluster("PartitionName=wide Nodes=bellis4n[1-2],bellis5n[1-2]\nMaxArraySize=3"))
        return;
    box.must(
        "sbatch -p wide -N4 --exclusive -o /dev/null --wrap 'until [ -e $T/free ]; do sleep 0.05; "
        "done'; sleep 1");
    static_cast<void>(box.submit(three_cases("partitions: wide, timeout: 3h"), 0, "--detach"));
    box.must(
        "job=$(squeue -h -n daisyflow-bench -o %F); scontrol update JobId=$job "
        "ArrayTaskThrottle=1; scancel ${job}_0; touch $T/free");
    box.await("test -s $T/worker && daisyflow status | grep JobArrayTaskLimit");
    box.must("touch $T/go");
    CHECK(statuses(box.await_report()) == "cancelled passed passed");
}

TEST_CASE("the end of a purged job is inferred from its files") {
    Sandbox box;
    if (!box.start_cluster("MinJobAge=2")) return;
    box.must("sleep 1");  // the controller's start must be seen to lie before the submit
    box.write("built.yaml",
              "parameters: {partitions: tansy}\n"
              "steps: {build: 'touch $T/building; until [ -e $T/go ]; do sleep 0.05; done; echo "
              "broken; false', run: {a: {command: x}}}");
    const std::string built = box.must("daisyflow submit --detach built.yaml");
    start_until_second(box);
    box.await("test -e $T/building");
    box.must("scancel --name daisyflow-keeper; scancel --name daisyflow-bench");
    box.await("! kill -0 $(cat $T/worker)");
    box.must("touch $T/go");
    box.await("test -z \"$(squeue -h -t all)\"");
    CHECK(statuses(box.run("daisyflow wait --json").document()) == "passed cancelled cancelled");
    const json failed = box.run("daisyflow wait --json " + built).document()["cases"][0];
    CHECK(failed["status"] == "failed");
    CHECK(failed["log_tail"] == "broken");
    CHECK(box.must("squeue -h -t all").empty());
}

TEST_CASE("a detached run waits out a full queue") {
    Sandbox box;
    if (!box.start_cluster("MaxJobCount=6\nMinJobAge=2")) return;
    box.must(
        "while sbatch -H -o /dev/null --wrap true 2>/dev/null & pid=$!; sleep 0.3; ! kill $pid "
        "2>/dev/null; do :; done; touch $T/go");
    static_cast<void>(box.submit(three_cases(), 0, "--detach"));
    box.await("daisyflow status | grep MaxJobCount");
    box.must("scancel --name wrap");
    CHECK(statuses(box.await_report()) == "passed passed passed");
    CHECK(box.trace("ran") == "1 2 3");
}

TEST_CASE("QOS limits split an array or name the setting to change") {
    Sandbox box;
    box.environment["ACCOUNTING"] = "1";
    if (skip_unless(box.run("type slurmdbd mariadbd").status == 0, "slurmdbd") ||
        !box.start_cluster("PartitionName=wide Nodes=bellis4n[1-2],bellis5n[1-2]")) {
        return;
    }
    box.must(R"(touch $T/go
sacctmgr -i add qos few MaxSubmitJobsPerUser=2
sacctmgr -i add qos none MaxSubmitJobsPerUser=0
sacctmgr -i add qos short MaxWall=5
sacctmgr -i add qos strict MaxWall=5 Flags=DenyOnLimit
sacctmgr -i add account perf
sacctmgr -i add user $(id -un) account=perf qos=few,none,short,strict)");
    box.await("sbatch --test-only -A perf -q few --wrap true");
    const auto under = [](const std::string& qos) {
        return three_cases("partitions: wide, timeout: 3h, slurm: {account: perf, qos: " + qos +
                           "}");
    };
    CHECK_HAS(box.submit(under("none"), 3)["cases"][0]["reason"], "max_jobs");
    CHECK_HAS(box.submit(under("short"), 3)["cases"][0]["reason"],
              "QOSMaxWallDurationPerJobLimit; set this partition's 'max_task_time'");
    box.await_empty_queue();
    box.write("bench.yaml", under("strict"));
    const Ran refused = box.run("daisyflow submit bench.yaml");
    CHECK(refused.status == 2);
    CHECK_HAS(refused.err, "max_task_time");
    CHECK(statuses(box.submit(under("few"))) == "passed passed passed");
    box.write("partitions.yaml", "partitions: {wide: {max_task_time: 5}}");
    CHECK(statuses(box.submit(under("strict"))) == "passed passed passed");
}

TEST_CASE("a broken set-up is named") {
    Sandbox box;
    if (!box.start_cluster()) return;
    box.write("bench.yaml", three_cases());
    box.write("bad.conf", "NoSuchKey=1\n");
    const Pairs confs{{"absent.conf", "absent.conf, which does not exist"},
                      {"bad.conf", "NoSuchKey"}};
    for (const auto& conf : confs) {
        const Ran ran =
            box.run("SLURM_CONF=" + conf.first + " timeout 20 daisyflow submit bench.yaml");
        CHECK(ran.status == 3);
        CHECK_HAS(ran.err, conf.second);
    }
    box.write("partitions.yaml",
              "partitions: {zinnia: {installation: " + (box.root() / "other").string() + "}}");
    CHECK_HAS(box.submit(three_cases(), 3)["cases"][0]["reason"],
              "cannot start on zinnia1: there is no /tmp/");
    // Byte 18 of an ELF file names its machine; 2 is SPARC.
    box.must(
        R"(worker=$T/other/libexec/daisyflow/$(uname -m)/daisyflow-worker
mkdir -p $(dirname $worker); cp /bin/true $worker
printf '\2' | dd of=$worker bs=1 seek=18 conv=notrunc)");
    CHECK_HAS(box.submit(three_cases(), 3)["cases"][0]["reason"], "Exec format error");
}

TEST_CASE("an abandoned pipeline stops spending its allocation") {
    Sandbox box;
    if (!box.start_cluster()) return;
    box.write("bench.yaml", three_cases());
    std::string reason;
    SUBCASE("when its client is killed") {
        Background client = box.start("daisyflow submit --cancel-on-exit bench.yaml");
        box.await("test -s $T/worker");
        client.signal(SIGKILL);
        client.finish();
        reason = "--cancel-on-exit";
    }
    SUBCASE("at its deadline while it runs") {
        box.must("daisyflow submit --detach --deadline 6s bench.yaml");
        reason = "deadline";
    }
    SUBCASE("at its deadline while it is queued") {
        box.must(
            "sbatch -p zinnia -o /dev/null --wrap 'sleep 600'; daisyflow submit --detach "
            "--deadline 2s bench.yaml");
        reason = "deadline";
    }
    const json report = box.await_report();
    CHECK(report["status"] == "cancelled");
    CHECK_HAS(report["cases"][2]["reason"], reason);
    box.await("! squeue -h -o %j | grep daisyflow");
}

TEST_CASE("one drained partition does not keep a detached run from its report") {
    Sandbox box;
    if (!box.start_cluster()) return;
    start_until_second(box, three_cases("partitions: [zinnia, chamomile]"));
    box.await("test $(grep -c 2 $T/ran) = 2");
    box.must("scontrol update NodeName=zinnia1 State=DRAIN Reason=test; touch $T/go");
    CHECK(box.await_report()["status"] == "passed");
}

TEST_CASE("twenty submits at once into one home are twenty whole runs") {
    Sandbox box;
    if (!box.start_cluster()) return;
    box.write("bench.yaml",
              "steps: {run: {a: {command: echo $DAISYFLOW_RUN $n >>$T/ran, matrix: {n: 1..5}, "
              "measurements: 1}}}");
    box.must(
        "for i in {1..20}; do daisyflow submit bench.yaml >/dev/null 2>&1 & pids+=($!); done; for "
        "pid in ${pids[@]}; do wait $pid; done");
    CHECK(box.must("daisyflow list | grep -c 'passed  5 passed'") == "20");
    CHECK(box.must("wc -l <$T/ran; sort -u $T/ran | wc -l") == "100\n100");
}

}  // namespace daisyflow::test
