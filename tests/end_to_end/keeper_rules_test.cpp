// How a run moves on under a site's rules: plugins, caps, minimums, pre-emption and Prologs.
#include "tests/end_to_end/sandbox.h"

namespace daisyflow::test {
namespace {

// A file in $T turns each rule on. A job's login shell marks HOME, which its submits pass on.
constexpr const char* install_plugin = R"sh(
mkdir $T/cluster; touch $T/cluster/.daisyflow-cluster
echo 'export HOME=$HOME/.' >>$T/.bash_profile
cat >$T/cluster/job_submit.lua <<END
local function on(rule)
    local file = io.open("$T/" .. rule)
    return file ~= nil and file:close()
end
function slurm_job_submit(job, partitions, uid)
    if on("no-arrays") and job.array_inx ~= nil then return slurm.ERROR end
    if on("no-nodes") and (job.environment.HOME or ""):sub(-2) == "/." then return slurm.ERROR end
    if on("needs-gpu") and job.tres_per_node == nil then return slurm.ERROR end
    if on("comments") then job.comment = "site" end
    if on("names") then job.name = "site" end
    return slurm.SUCCESS
end
function slurm_job_modify() return slurm.SUCCESS end
END
)sh";

std::string built_workflow(const std::string& parameters) {
    return "parameters: {" + parameters +
           "}\nsteps: {build: 'true', run: {a: {command: 'true', matrix: {n: 1..2}, "
           "measurements: 1}}}";
}

// Returns the statuses of a detached run. With `logs_out`, what `submit` leaves behind is ended.
std::string finish_detached(const Sandbox& box, const std::string& workflow, bool logs_out) {
    box.write("bench.yaml", workflow);
    box.must("rm -rf $DAISYFLOW_HOME");
    box.must(std::string(logs_out ? "unshare --map-current-user --pid --fork --mount-proc " : "") +
             "daisyflow submit --detach bench.yaml");
    std::string found = statuses(box.await_report());
    box.await_empty_queue();
    return found;
}

bool can_log_out(const Sandbox& box) {
    return !skip_unless(
        box.run("unshare --map-current-user --pid --fork --mount-proc true").status == 0,
        "namespaces");
}

}  // namespace

TEST_CASE("a detached run finishes under a submit plugin's rules") {
    Sandbox box;
    box.must(install_plugin);
    if (!can_log_out(box) || !box.start_cluster("JobSubmitPlugins=lua")) return;
    box.must("touch $T/{no-arrays,needs-gpu,comments,names}");
    CHECK(finish_detached(box, built_workflow("partitions: zinnia, slurm: {gpus: 2}"), true) ==
          "passed passed");
    CHECK(box.must("squeue -h -t all -o %b | sed 's/.*gpu.//' | sort -u | xargs") == "1 2");

    box.must("rm $T/{no-arrays,needs-gpu,comments,names}; touch $T/no-nodes");
    CHECK(finish_detached(box, built_workflow("partitions: zinnia"), false) == "passed passed");
    CHECK(box.run("grep barred $DAISYFLOW_HOME/runs/*/batches/*").status == 0);
    CHECK(finish_detached(box,
                          "steps: {prepare: 'true', run: {a: {command: 'true', measurements: 1}}, "
                          "finish: touch $T/finished}",
                          false) == "passed");
    CHECK(box.run("test -e $T/finished").status == 0);
    CHECK(finish_detached(box,
                          "steps: {run: {a: {command: sleep $s, matrix: {s: [0, 1]}, measurements: "
                          "1, partitions: [zinnia, tansy]}}}",
                          true) == "passed passed passed passed");
}

TEST_CASE("a schedule knows its jobs under other comments and names, and on a node's slurm.conf") {
    Sandbox box;
    box.must(install_plugin);
    if (!box.start_cluster("JobSubmitPlugins=lua")) return;
    box.write("bench.yaml", "on: {schedule: [{cron: '0 2 * * *'}]}\n" + built_workflow(""));
    const std::string queued = "squeue -h -t PD -o %i -S S";
    box.must(R"(touch $T/{comments,names}; cp -r $T/cluster/*.conf $T
for i in 1 2; do SLURM_CONF=$T/slurm.conf daisyflow schedule add bench.yaml; done
mv $T/slurm.conf $T/away)");
    CHECK(box.must(queued + " | wc -l") == "2");
    box.must("scontrol update StartTime=now JobId=$(" + queued + " | sed -n 1p)");
    CHECK(statuses(box.await_report()) == "passed passed");
    box.await("test $(squeue -h | wc -l) = 2");

    box.must("mv $T/away $T/slurm.conf; touch $T/no-nodes");
    box.must("scontrol update StartTime=now JobId=$(" + queued + " | sed -n 1p)");
    box.await("COLUMNS=1000 daisyflow schedule list | grep 'needs nodes that may submit'");
    box.must("daisyflow schedule remove bench.yaml");
    CHECK(box.must(queued).empty());
}

TEST_CASE("a detached run finishes under caps of one or two jobs, and under a QOS's minimum") {
    Sandbox box;
    box.environment["ACCOUNTING"] = "1";
    if (skip_unless(box.run("type slurmdbd mariadbd").status == 0, "slurmdbd") ||
        !can_log_out(box) || !box.start_cluster("AccountingStorageTRES=gres/gpu"))
        return;
    box.must(R"(sacctmgr -i add qos one MaxSubmitJobsPerUser=1
sacctmgr -i add qos two MaxSubmitJobsPerAccount=2 MaxJobsPerUser=1
sacctmgr -i add qos gpu MinTRESPerJob=gres/gpu=1
sacctmgr -i add account perf
sacctmgr -i add user $(id -un) account=perf qos=one,two,gpu)");
    box.await("sbatch --test-only -A perf -q one --wrap true");
    const auto under = [](const std::string& keys) {
        return built_workflow("timeout: 3h, " + keys + ", account: perf}");
    };
    CHECK(finish_detached(box, under("slurm: {qos: one"), false) == "passed passed");
    CHECK(finish_detached(box, under("slurm: {qos: two"), true) == "passed passed");
    CHECK(finish_detached(box, under("partitions: zinnia, slurm: {qos: gpu, gpus: 2"), true) ==
          "passed passed");

    box.write("bench.yaml", "on: {schedule: [{cron: '0 2 * * *'}]}\n" + under("slurm: {qos: two"));
    CHECK_HAS(box.must("daisyflow schedule add bench.yaml 2>&1"), "room for four jobs");
    box.must("scontrol update StartTime=now JobId=$(squeue -h -o %i -S S | sed -n 1p)");
    box.await("COLUMNS=1000 daisyflow schedule list | grep 'not yet accepted.*room for four jobs'");
}

TEST_CASE("a case runs again after a failed Prolog, a suspension, and a pre-emption with grace") {
    Sandbox box;
    box.write("../prolog",
              "#!/bin/sh\n[ $SLURMD_NODENAME != bellis4n1 ] || { sleep 3; exit 1; }\n");
    box.must("chmod +x $T/prolog");
    if (!box.start_cluster("Prolog=" + (box.root() / "prolog").string() +
                           "\nPreemptType=preempt/partition_prio\nPreemptMode=CANCEL\n"
                           "PartitionName=low Nodes=zinnia1 GraceTime=60\n"
                           "PartitionName=urgent Nodes=zinnia1 PriorityTier=9"))
        return;
    box.write("bench.yaml", R"(
x-once: &once {measurements: 1}
steps:
  run:
    prolog: {<<: *once, command: 'true'}
    grace:
      <<: *once
      partitions: low
      warmup: 0
      command: srun sh -c 'trap "exit 0" TERM; echo run >>$T/runs; ! mkdir $T/grace || sleep 600'
    paused:
      <<: *once
      partitions: tansy
      command: '[ -e $T/paused ] || { echo $SLURM_JOB_ID >$T/paused; sleep 3; }'
)");
    Background client = box.start("daisyflow submit bench.yaml");
    box.await("test -e $T/grace -a -s $T/paused");
    box.must(R"(sbatch -p urgent --exclusive -o /dev/null --wrap true
scontrol suspend $(cat $T/paused); scontrol resume $(cat $T/paused))");
    CHECK(client.finish() == 0);
    const json report = box.await_report();
    CHECK(box.trace("runs") == "run run");
    CHECK(find_case(report, "prolog@bellis4")["node"] == "bellis4n2");
    CHECK(value_of(find_case(report, "paused@tansy"), "runtime") < 3);
    CHECK(box.must("cat $DAISYFLOW_HOME/runs/*/logs/slurm-*").find("prolog") != std::string::npos);
}

}  // namespace daisyflow::test
