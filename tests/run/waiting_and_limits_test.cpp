// What a run submits while it waits, and when Slurm defers, refuses or stops its jobs.
#include "dispatch/job_script.h"
#include "run/wake_times.h"
#include "tests/run/simulated_slurm.h"

namespace daisyflow::test {
namespace {

std::optional<SubmitResult> answer_if(bool applies, SubmitResult::Answer answer,
                                      const std::string& message) {
    return applies ? std::optional(SubmitResult{answer, "", message, wall_time()}) : std::nullopt;
}

// One case for each of `count` nodes that other jobs occupy.
void pin_to_busy_nodes(SimulatedRun& run, int count) {
    Plan& plan = run.plan;
    const Case model = plan.cases[0];
    plan.cases.clear();
    plan.shapes.clear();
    for (int i = 0; i < count; ++i) {
        const std::string name = "n" + std::to_string(i);
        plan.targets[0].pinned.push_back({.name = name, .is_busy = true});
        plan.cases.emplace_back(model).shape = plan.shapes.size();
        plan.shapes.push_back({.nodes = {name}});
    }
    plan.targets[0].max_jobs = count;
    plan.created = wall_time();
    plan.node_wait = 3600;
    run.queue.partitions = {
        {.name = plan.targets[0].name, .state = "up", .nodes = plan.targets[0].pinned}};
}

}  // namespace

TEST_CASE_FIXTURE(SimulatedRun, "a run that waits for busy nodes has three keepers, and no more") {
    pin_to_busy_nodes(*this, 120);
    for (int i = 0; i < 3; ++i) step();
    REQUIRE(queue.requests.size() == 123);
    CHECK(queue.requests[120].after_any.size() == 100);
    CHECK(queue.requests[121].begin > plan.created + 29);
    CHECK(queue.requests[122].after_any == Strings{"121"});

    const Run run(directory, plan, std::make_unique<FakeSlurm>(queue));
    int looks = 0;
    for (double time = plan.created; time < plan.created + 3600; ++looks)
        time = next_look(plan, run.records(), time);
    CHECK(looks == 6);
    CHECK(end_of_next_wait(plan, run.records(), run.current_state(), wall_time()) ==
          plan.created + 3601);
}

TEST_CASE_FIXTURE(SimulatedRun,
                  "tasks on idle nodes wake no keeper while another awaits its node") {
    pin_to_busy_nodes(*this, 3);
    plan.targets[0].pinned[0].is_busy = plan.targets[0].pinned[1].is_busy = false;
    step();
    REQUIRE(queue.requests.size() == 6);
    CHECK(queue.requests[2].nodes == Strings{"n2"});
    CHECK(queue.requests[3].after_any == Strings{"3"});
    CHECK(queue.requests[4].begin > plan.created + 29);
}

TEST_CASE_FIXTURE(SimulatedRun, "a run has more to submit if its task may run out of time") {
    bool expected = false;
    SUBCASE("with short timeouts") {
        plan.benchmarks[0].timeout = 60;
    }
    SUBCASE("with long ones") {
        plan.benchmarks[0].timeout = 3600;
        expected = true;
    }
    plan.targets[0].nodes = 1;
    step();
    CHECK(Run(directory, plan, std::make_unique<FakeSlurm>(queue)).has_more_to_submit() ==
          expected);
}

TEST_CASE_FIXTURE(SimulatedRun,
                  "a task whose log Slurm cannot open is submitted again without one") {
    step();
    end_last_array("FAILED");
    queue.jobs[0].wait_status = 0xfb5;
    CHECK(step() == "pending pending pending");
    REQUIRE(queue.arrays.size() == 2);
    CHECK_HAS(queue.arrays[0].output, "logs/slurm-0-%a.log");
    CHECK(queue.arrays[1].output.empty());
}

TEST_CASE_FIXTURE(SimulatedRun, "a full queue is tried once, however many jobs are ready") {
    pin_to_busy_nodes(*this, 50);
    queue.rule = [](const JobRequest&) {
        return answer_if(true, SubmitResult::Answer::deferred, "full");
    };
    step();
    CHECK(queue.requests.size() == 2);  // a task and a keeper
}

TEST_CASE_FIXTURE(SimulatedRun, "an array is made smaller, or into plain jobs, within one step") {
    plan.targets[0].nodes = 3;
    plan.benchmarks[0].timeout = 3 * 3600;
    plan.max_array_size = 1001;
    std::vector<std::size_t> expected;
    SUBCASE("under a cap") {
        queue.rule = [](const JobRequest& request) {
            return answer_if(request.tasks > 1, SubmitResult::Answer::deferred, "cap");
        };
        expected = {3, 1};
    }
    SUBCASE("under a plugin") {
        queue.rule = [](const JobRequest& request) {
            return answer_if(request.tasks > 0, SubmitResult::Answer::refused, "no arrays");
        };
        expected = {3, 0, 0, 0};
    }
    SUBCASE("with MaxArraySize=0") {
        plan.max_array_size = 0;
        expected = {0, 0, 0};
    }
    CHECK(step() == "pending pending pending");
    std::vector<std::size_t> sizes;
    for (const JobRequest& request : queue.requests) {
        if (request.name != "daisyflow-keeper") sizes.push_back(request.tasks);
    }
    CHECK(sizes == expected);
}

TEST_CASE_FIXTURE(SimulatedRun, "work that is refused as a plain job too is lost, with the words") {
    queue.rule = [](const JobRequest&) {
        return answer_if(true, SubmitResult::Answer::refused, "not today");
    };
    CHECK(step() == "lost lost lost");
    CHECK(reason == "its job was refused: not today");
}

TEST_CASE_FIXTURE(SimulatedRun, "a keeper that can never start is replaced by one like a task") {
    plan.shapes[0].resources.gpus = "1";
    step();
    queue.jobs[1].reason = "QOSMinGRES";
    step();
    REQUIRE(queue.requests.size() == 5);
    CHECK(queue.requests[1].resources.gpus.empty());
    CHECK(queue.requests[3].resources.gpus == "1");
    CHECK(queue.requests[4].resources.gpus == "1");
    CHECK(queue.cancelled == Strings{"2", "3"});
}

TEST_CASE_FIXTURE(SimulatedRun, "Slurm's log tells why a purged task was stopped") {
    std::string said;
    std::string expected = "pending pending pending";
    SUBCASE("pre-emption") {
        said = "*** JOB 1 ON n1 CANCELLED AT 2026-01-01T00:00:00 DUE TO PREEMPTION ***";
    }
    SUBCASE("the Prolog") {
        said = "Error running slurm prolog: 1";
    }
    SUBCASE("scancel") {
        said = "*** JOB 1 ON n1 CANCELLED AT 2026-01-01T00:00:00 ***";
        expected = "cancelled cancelled cancelled";
    }
    step();
    for (int time = 0; time <= most_attempts && !directory.is_finished(); ++time) {
        if (said.starts_with('*'))
            record(std::to_string(time),
                   {.kind = TaskRecord::Kind::exit, .exit = WorkerExit::interrupted});
        scratch.write(slurm_log(last_batch(), "0"), said);
        queue.jobs.clear();
        CHECK(step() == expected);
    }
}

TEST_CASE_FIXTURE(SimulatedRun, "a Prolog that leaves no log is known by the node it drained") {
    step();
    queue.partitions = {{.name = plan.targets[0].name,
                         .nodes = {{.name = "n1", .usable = false, .reason = "Prolog error"}}}};
    SUBCASE("while Slurm knows the job") {
        end_last_array("CANCELLED");
        queue.jobs[0].node = "n1";
        queue.jobs[0].ended = 30;
    }
    SUBCASE("after the purge") {
        queue.jobs.clear();
    }
    CHECK(step() == "pending pending pending");
    CHECK(queue.arrays.size() == 2);
}

}  // namespace daisyflow::test
