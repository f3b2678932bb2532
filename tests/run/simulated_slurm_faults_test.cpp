// Faults that a real cluster cannot be made to show in seconds, at the seam around libslurm. The
// run directory is real.
#include "tests/run/simulated_slurm.h"

namespace daisyflow::test {

TEST_CASE_FIXTURE(SimulatedRun, "a step that is repeated submits nothing twice") {
    for (int i = 0; i < 3; ++i) CHECK(step() == "pending pending pending");
    CHECK(queue.jobs.size() == 3);  // the task, a keeper and its backup
    queue.is_down = true;
    CHECK_THROWS_AS(step(), Unreachable);
    queue.is_down = false;
    CHECK(step() == "pending pending pending");
    CHECK(queue.jobs.size() == 3);
}

TEST_CASE_FIXTURE(SimulatedRun, "a submit that timed out but made its job is found by its token") {
    queue.loses_answers = true;
    step();
    CHECK_FALSE(directory.read_submit_result(0).has_value());
    step();
    CHECK(directory.read_submit_result(0).value().job == "1");
    CHECK(queue.jobs.size() == 3);
}

TEST_CASE_FIXTURE(SimulatedRun,
                  "a claim whose client died is given up and a job that lands later is cancelled") {
    const Batch claim{
        .tasks = {{0, 1, 2}}, .claimant = "elsewhere:1:1", .claimed = wall_time() - 100};
    SUBCASE("not while it may still be submitting") {
        REQUIRE(directory.claim_batch(0, claim));
        step();
        CHECK(queue.arrays.empty());
    }
    SUBCASE("after it can no longer be submitting") {
        Batch stale = claim;
        stale.claimed -= 100;
        REQUIRE(directory.claim_batch(0, stale));
        step();
        CHECK(queue.arrays.size() == 1);
        queue.jobs.push_back({token_of(plan, 0), "77", {0}});
        step();
        CHECK(queue.cancelled == Strings{"77"});
    }
}

TEST_CASE_FIXTURE(SimulatedRun,
                  "a vanished job is submitted again and the heir to its id is never cancelled") {
    step();
    queue.jobs = {{"daisyflow:another-run:0", "1", {0}}, {"", "2", {0}}};
    queue.started = wall_time();
    CHECK(step() == "pending pending pending");
    CHECK(queue.arrays.size() == 2);
    directory.request_cancel();
    step();
    CHECK(queue.cancelled == Strings{"3"});
}

TEST_CASE_FIXTURE(SimulatedRun,
                  "a task that keeps dying loses only the case during which it dies") {
    step();
    pass("first", 0);
    for (int attempt = 0; attempt < most_attempts; ++attempt) {
        CHECK(statuses_at(0) == "passed pending pending");
        record(attempt == 0 ? "first" : std::to_string(attempt),
               {.kind = TaskRecord::Kind::begin, .index = 1});
        end_last_array(attempt == 0 ? "TIMEOUT" : "NODE_FAIL");
        step();
    }
    CHECK(step() == "passed lost pending");
    CHECK(reason == "tried 3 times; the last time its task ended as NODE_FAIL");
    CHECK(directory.read_batch(last_batch()).tasks == std::vector<std::vector<std::size_t>>{{2}});
}

TEST_CASE_FIXTURE(
    SimulatedRun,
    "a job that its node cancels at launch is tried again and one that a user cancels is not") {
    step();
    end_last_array("CANCELLED");
    queue.jobs[0].node = "n1";
    SUBCASE("at once, and without a trace") {
        CHECK(step() == "pending pending pending");
    }
    SUBCASE("when it is started a second time") {
        scratch.write(RunDirectory::task_log(0, "0"), "");
        queue.jobs[0].started = queue.jobs[0].ended = wall_time() + 5;
        CHECK(step() == "pending pending pending");
    }
    SUBCASE("while its node boots") {
        queue.jobs[0].ended = 30;
        CHECK(step() == "cancelled cancelled cancelled");
    }
    SUBCASE("just after its start") {
        scratch.write(RunDirectory::task_log(0, "0"), "");
        CHECK(step() == "cancelled cancelled cancelled");
    }
}

TEST_CASE_FIXTURE(SimulatedRun,
                  "an array that goes down with its last element's launch is tried again") {
    REQUIRE(directory.claim_batch(0, {.tasks = {{0, 1}, {2}}, .claimed = wall_time()}));
    directory.record_submit_result(0, {SubmitResult::Answer::accepted, "50"});
    scratch.write(RunDirectory::task_log(0, "0"), "");
    queue.jobs = {{token_of(plan, 0), "50", {0}, Phase::ended, "CANCELLED", "", "n1"},
                  {token_of(plan, 0), "50", {1}, Phase::ended, "CANCELLED", "", "n2"}};
    CHECK(step() == "pending pending pending");
    CHECK(queue.arrays.size() == 1);
}

TEST_CASE_FIXTURE(SimulatedRun, "work that ran twice has the result that came first") {
    step();
    pass("a", 0, 20, Status::failed);
    pass("b", 0, 10);
    pass("a", 1, 30, Status::failed);
    pass("b", 1, 40);
    CHECK(step() == "passed failed pending");
}

TEST_CASE_FIXTURE(SimulatedRun, "results that show a minute after the job ended are waited for") {
    step();
    end_last_array("COMPLETED");
    CHECK(step() == "pending pending pending");
    CHECK(queue.arrays.size() == 1);
    const Run run(directory, plan, std::make_unique<FakeSlurm>(queue));
    CHECK(run_state(plan, run.records(), wall_time() + 60).cases[0].assigned);
    CHECK_FALSE(run_state(plan, run.records(), wall_time() + 100).cases[0].assigned);
    for (const std::size_t index : {0, 1, 2}) pass("a", index);
    CHECK(step() == "passed passed passed");
    CHECK(path_exists(directory.report_file()));
}

TEST_CASE_FIXTURE(SimulatedRun, "a purged task that left no result ends lost with the reason") {
    for (int attempt = 0; attempt < most_attempts; ++attempt) {
        step();
        record(std::to_string(attempt), {.kind = TaskRecord::Kind::start});
        queue.jobs.clear();
    }
    CHECK(step() == "pending pending pending");
    CHECK(queue.arrays.size() == most_attempts);
    CHECK(statuses_at(wall_time() + 100) == "lost lost lost");
    CHECK_HAS(reason, "its task is gone without recording a result");
}

TEST_CASE_FIXTURE(SimulatedRun, "a purged task that never started fails a scheduled run") {
    std::string expected = "cancelled cancelled cancelled";
    SUBCASE("by hand") {}
    SUBCASE("scheduled") {
        plan.confirms = true;
        directory.create(plan, "", {});
        expected = "lost lost lost";
    }
    step();
    queue.jobs.clear();
    CHECK(step() == expected);
    CHECK_HAS(reason, "its job left the queue without starting");
}

TEST_CASE_FIXTURE(SimulatedRun, "a task's log is quoted without credentials") {
    directory.write_environment({{"API_TOKEN", "k7hush1x9"}});
    step();
    replace_file(directory.root() / RunDirectory::task_log(last_batch(), "0"), "+ t=k7hush1x9\n");
    end_last_array("FAILED");
    for (JobState& job : queue.jobs) job.wait_status = 127 << 8;
    CHECK(step() == "lost lost lost");
    CHECK_HAS(reason, "+ t=$API_TOKEN");
}

TEST_CASE_FIXTURE(SimulatedRun, "a result that comes after the end gets into the report") {
    step();
    end_last_array("CANCELLED");
    CHECK(step() == "cancelled cancelled cancelled");
    pass("late", 0);
    step();
    CHECK(directory.read_summary().value().tally.of(Status::passed) == 1);
    CHECK(queue.arrays.size() == 1);
}

TEST_CASE_FIXTURE(SimulatedRun, "a job that Slurm wrongly reports as running is cancelled") {
    REQUIRE(directory.claim_batch(0, {.tasks = {{0}}, .claimed = wall_time() - 100}));
    directory.record_submit_result(0, {SubmitResult::Answer::accepted, "50"});
    queue.arrays.push_back({.token = token_of(plan, 0)});
    queue.jobs.push_back({token_of(plan, 0), "50", {0}, Phase::running});
    Strings expected;
    SUBCASE("not just after its worker has left") {
        pass("a", 0, wall_time());
    }
    SUBCASE("but later") {
        pass("a", 0, wall_time() - 60);
        expected = {"50"};
    }
    record("a", {.kind = TaskRecord::Kind::exit, .exit = WorkerExit::done});
    CHECK(step() == "passed pending pending");
    CHECK(queue.cancelled == expected);
}

TEST_CASE_FIXTURE(SimulatedRun, "a client on another machine is given up when its lease ends") {
    directory.write_cancel_conditions({.owner = "elsewhere:1:1", .lease = wall_time() + 100});
    step();
    CHECK(queue.cancelled.empty());
    directory.write_cancel_conditions({.owner = "elsewhere:1:1", .lease = wall_time() - 1});
    step();
    CHECK(queue.cancelled == Strings{"1"});
}

TEST_CASE_FIXTURE(SimulatedRun, "another user's run can be read but not advanced") {
    plan.user += 1;
    CHECK_THROWS_AS(step(), Unreachable);
    CHECK(queue.jobs.empty());
}

}  // namespace daisyflow::test
