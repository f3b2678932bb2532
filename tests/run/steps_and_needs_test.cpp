// How `prepare`, `finish` and `needs` are read, and when their work is submitted.
#include <fmt/core.h>

#include "model/plan_steps.h"
#include "run/job_array_packing.h"
#include "store/workspace/shared_folder.h"
#include "tests/support/workflows.h"

namespace daisyflow::test {
namespace {

std::string first_error_in(const std::string& steps) {
    const std::string errors = expand_text("steps:\n" + steps).errors;
    return errors.substr(0, errors.find('\n'));
}

// The ids of each task's work, with " | " between tasks.
std::string ids_in(const Plan& plan, const std::vector<Batch>& batches) {
    Strings tasks;
    for (const Batch& batch : batches) {
        for (const auto& task : batch.tasks) {
            Strings ids;
            ids.reserve(task.size());
            for (const std::size_t i : task)
                ids.push_back(batch.purpose == JobPurpose::build ? plan.builds[i].id
                                                                 : plan.cases[i].id);
            tasks.push_back(join(ids, " "));
        }
    }
    return join(tasks, " | ");
}

// A plan, and records in which chosen builds and cases have results.
struct RecordedWork {
    explicit RecordedWork(const std::string& workflow,
                          const CaseSelection& selection = {.default_partition = "p"}) {
        Expanded expanded = expand_text(workflow, selection);
        REQUIRE(expanded.errors == "");
        plan = std::move(expanded.plan);
        for (PartitionPlan& target : plan.targets) target.max_jobs = target.nodes = 8;
        plan.max_array_size = 100;
    }

    [[nodiscard]] std::size_t index_of(const std::string& id) const {
        return static_cast<std::size_t>(std::ranges::find(plan.cases, id, &Case::id) -
                                        plan.cases.begin());
    }

    void end(const std::string& id, Status status = Status::passed) {
        const auto build = std::ranges::find(plan.builds, id, &Build::id);
        const bool is_build = build != plan.builds.end();
        const auto index =
            is_build ? static_cast<std::size_t>(build - plan.builds.begin()) : index_of(id);
        records.attempts[std::to_string(records.batches.size())] = {
            .batch = records.batches.size(),
            .results = {{index, {.status = status, .reason = "why", .log = "its.log"}}},
            .exit = WorkerExit::done};
        records.batches.push_back(
            {{.purpose = is_build ? JobPurpose::build : JobPurpose::measure, .tasks = {{index}}},
             SubmitResult{SubmitResult::Answer::accepted}});
    }

    [[nodiscard]] RunState state() const { return run_state(plan, records, 0); }
    [[nodiscard]] std::string next() const {
        return ids_in(plan, next_batches(plan, records, state()));
    }
    [[nodiscard]] std::string outcome(const std::string& id) const {
        const WorkState work = state().cases.at(index_of(id));
        return fmt::format("{}: {}", name_of(work.status), work.reason);
    }

    Plan plan;
    RunRecords records;
};

constexpr const char* workflow_with_steps = R"(
parameters: {partitions: [p, q]}
steps:
  prepare: {a: x, b: x, c: {command: x, slurm: {cpus: 2}}}
  build: x
  run: {solver: {command: x}}
  finish: x
)";

}  // namespace

TEST_CASE("steps are read as a script, a map or named maps, and inherit the workflow's settings") {
    const Plan plan = expand_text(R"(
parameters: {timeout: 5m, env: {A: 1}, slurm: {account: lab, nodes: 2}, matrix: {cc: [gcc, icx]}}
steps:
  prepare:
    mesh: ./make-mesh
    data: {command: ./fetch, timeout: 2h, env: {B: 2}, slurm: {cpus: 4}}
  build: make
  run: {a: {command: x}}
  finish: {command: ./plot}
)")
                          .plan;
    REQUIRE(plan.builds.size() == 5);
    CHECK(count_builds(plan) == 2);
    CHECK(prepare_steps(plan) == std::vector<std::size_t>{2, 3});
    CHECK(finish_step(plan).value() == 4);
    CHECK(plan.builds[2].id == "prepare/mesh");
    CHECK(plan.steps[0].script == "./make-mesh");
    CHECK(plan.timeout_of(JobPurpose::build, 2) == 300);
    CHECK(plan.timeout_of(JobPurpose::build, 3) == 7200);
    CHECK(names_of(plan.steps[1].env) == Strings{"A", "B"});
    const Resources& asked = plan.shapes[plan.builds[3].shape].resources;
    CHECK(asked.account == "lab");
    CHECK(asked.cpus == 4);
    CHECK(asked.nodes == 0);
    CHECK(plan.steps[2].script == "./plot");
    for (const char* text : {"steps: {prepare: x, run: {a: {command: x}}}",
                             "steps: {prepare: {command: x}, run: {a: {command: x}}}"})
        CHECK(expand_text(text).plan.builds.at(0).id == "prepare");
}

TEST_CASE("mistakes in steps and needs get their place and a remedy") {
    const std::string run = "  run: {a: {command: x}}\n";
    CHECK(first_error_in(run + "  prepare: {mesh: {timeout: 5}}") ==
          "bench.yaml:3:13: 'mesh' has nothing to run; give it a 'command', or remove it");
    CHECK(first_error_in(run + "  finish: {command: x, timout: 5}") ==
          "bench.yaml:3:24: unknown key 'timout'; did you mean 'timeout'?");
    std::string many = run + "  prepare:\n";
    for (int i = 0; i <= 100; ++i) many += fmt::format("    s{}: x\n", i);
    CHECK(first_error_in(many) ==
          "bench.yaml:3:3: 'prepare' passes the limit of 100 steps; join some of them");
    CHECK(first_error_in("  run: {smoke: {command: x}, b: {command: x, needs: [smok]}}") ==
          "bench.yaml:2:54: unknown benchmark 'smok'; did you mean 'smoke'?");
    CHECK(first_error_in("  run: {a: {command: x, needs: b}, b: {command: x, needs: a}}") ==
          "bench.yaml:2:32: 'needs' forms a cycle, so none of these can start: a needs b needs a; "
          "remove one of these dependencies");
    CHECK(first_error_in("  run: {a: {command: x, needs: a}}") ==
          "bench.yaml:2:32: 'needs' forms a cycle, so none of these can start: a needs a; remove "
          "one of these dependencies");
}

TEST_CASE("a step's setting is not taken for a step, nor a step for a need") {
    CHECK_HAS(first_error_in("  run: {a: {command: x}}\n  prepare: {timeout: 1h, mesh: x}"),
              "3:13: 'timeout' is a setting of a step");
    CHECK_HAS(first_error_in("  run: {a: {command: x, needs: prepare}}\n  prepare: x"),
              "cases always wait for 'prepare'");
}

TEST_CASE("a variable that a step lacks, or that needs a step, gets a warning") {
    const auto warnings_with = [](const std::string& step) {
        return expand_text(
                   "parameters: {matrix: {cc: [gcc, icx], o: 2}}\n"
                   "steps:\n  run: {a: {command: x $DAISYFLOW_SHARED, matrix: {n: 1}}}\n  " +
                   step)
            .warnings;
    };
    CHECK_HAS(warnings_with("prepare: mesh $n"), "runs once, so $n is not set");
    CHECK_HAS(warnings_with("finish: plot $cc"), "runs once, so $cc has only one of its values");
    CHECK(warnings_with("prepare: for n in 1 2; do mesh $n $o; done") == "");
    CHECK_HAS(warnings_with(""), "$DAISYFLOW_SHARED is not set");
}

TEST_CASE("a needed case that the plan skips counts only if its benchmark has no other") {
    RecordedWork work(R"(
steps:
  run:
    smoke: {command: x, variants: {amd: {}, intel: {}}}
    gpu: {command: x}
    solver: {command: x, needs: smoke}
    both: {command: x, needs: [smoke, gpu]}
    amd: {command: x, needs: smoke/amd}
)");
    for (const char* id : {"smoke/amd@p", "gpu@p"})
        work.plan.cases.at(work.index_of(id)).skip_reason = "its constraint is not met";
    CHECK(work.next() == "smoke/intel@p solver@p");
    CHECK(work.outcome("both@p") == "skipped: it needs gpu@p, which was skipped");
    CHECK(work.outcome("amd@p") == "skipped: it needs smoke/amd@p, which was skipped");
    work.end("smoke/intel@p", Status::failed);
    CHECK(work.outcome("solver@p") == "skipped: it needs smoke/intel@p, which failed");
}

TEST_CASE("a need names all variants of a benchmark, or one") {
    const Plan plan = expand_text(R"(
steps:
  run:
    all: {command: x, needs: [smoke, smoke/b]}
    one: {command: x, needs: smoke/b}
    smoke: {command: x, variants: {a: {}, b: {}}}
)")
                          .plan;
    CHECK(plan.benchmarks.at(0).needs == std::vector<std::size_t>{2, 3});
    CHECK(plan.benchmarks.at(1).needs == std::vector<std::size_t>{3});
}

TEST_CASE("prepare comes before every partition's work, and finish after it") {
    RecordedWork work(workflow_with_steps);
    CHECK(ids_in(work.plan, forecast_batches(work.plan)) ==
          "prepare/a prepare/b | prepare/c | build@p | build@q | solver@p | solver@q | finish");
    CHECK(work.next() == "prepare/a prepare/b");
    work.end("prepare/a");
    work.end("prepare/b");
    CHECK(work.next() == "prepare/c");
    work.end("prepare/c");
    CHECK(work.next() == "build@p | build@q");
    work.end("build@p");
    work.end("build@q", Status::failed);
    CHECK(work.next() == "solver@p");
    work.end("solver@p");
    CHECK(work.next() == "finish");
    CHECK_FALSE(work.state().tally.has_failed_finish);
    work.end("finish", Status::timeout);
    CHECK(work.state().tally.describe() == "1 passed, 1 failed, 'finish' did not pass");
}

TEST_CASE("a failed prepare step fails the cases, and a cancel waits for a running one") {
    RecordedWork work(workflow_with_steps);
    SUBCASE("failed") {
        work.end("prepare/a", Status::failed);
        CHECK(work.outcome("solver@q") == "failed: prepare/a failed: why; its log is its.log");
        CHECK(work.next() == "finish");
    }
    SUBCASE("cancelled") {
        work.records.batches.push_back({next_batches(work.plan, {}, work.state()).at(0),
                                        SubmitResult{SubmitResult::Answer::accepted}});
        work.records.cancel_reason = "stop";
        CHECK(work.state().tally.settled() == 0);
        work.records.batches[0].task_ends[0] = {TaskEnd::Cause::cancelled};
        CHECK(work.outcome("solver@q") == "cancelled: stop");
        CHECK_FALSE(work.state().has_open_finish);
        CHECK(work.state().tally.overall_status() == Status::cancelled);
    }
}

TEST_CASE("a case needs only the cases of its own partition and build") {
    RecordedWork work(R"(
parameters: {matrix: {cc: [gcc, icx]}, partitions: [p, q]}
steps:
  build: x
  run:
    solver: {command: x, needs: smoke, slurm: {nodes: 2}}
    smoke: {command: x}
)",
                      {.excluded = {"smoke*@q"}});
    work.end("build[cc=gcc]@q");
    work.end("build[cc=icx]@q");
    CHECK(work.next() == "build[cc=gcc]@p build[cc=icx]@p | solver[cc=gcc]@q solver[cc=icx]@q");
    for (const char* id :
         {"build[cc=gcc]@p", "build[cc=icx]@p", "solver[cc=gcc]@q", "solver[cc=icx]@q"})
        work.end(id);
    CHECK(work.next() == "smoke[cc=gcc]@p smoke[cc=icx]@p");
    work.end("smoke[cc=gcc]@p");
    work.end("smoke[cc=icx]@p", Status::timeout);
    CHECK(work.next() == "solver[cc=gcc]@p");
    CHECK(work.outcome("solver[cc=icx]@p") == "skipped: it needs smoke[cc=icx]@p, which timed out");
}

TEST_CASE("a pinned case needs only the cases of its node") {
    RecordedWork work(
        R"(
steps:
  run:
    smoke: {command: x, nodes: each}
    pinned: {command: x, nodes: each, needs: smoke}
    anywhere: {command: x, needs: smoke}
)",
        {.default_partition = "p",
         .nodes = {{"p", {{.name = "n1", .usable = true}, {.name = "n2", .usable = true}}}}});
    const auto id = [&](std::size_t index) { return work.plan.cases.at(index).id; };
    work.end(id(0));
    work.end(id(1), Status::failed);
    CHECK(work.next() == id(2));
    for (const std::size_t index : {3, 4})
        CHECK(work.outcome(id(index)) == fmt::format("skipped: it needs {}, which failed", id(1)));
}

TEST_CASE("a chain of needs shares a task, and passes on what happened to its first case") {
    RecordedWork work(R"(
steps:
  run:
    c: {command: x, needs: b}
    b: {command: x, needs: a}
    a: {command: x}
    wide: {command: x, needs: c, slurm: {nodes: 2}}
)");
    CHECK(work.next() == "a@p b@p c@p");
    CHECK(ids_in(work.plan, forecast_batches(work.plan)) == "a@p b@p c@p | wide@p");
    SUBCASE("lost") {
        work.end("a@p", Status::lost);
        CHECK(work.outcome("wide@p") == "lost: it needs c@p, which was lost");
    }
    SUBCASE("skipped") {
        work.end("a@p", Status::skipped);
        CHECK(work.outcome("b@p") == "skipped: it needs a@p, which was skipped");
        CHECK(work.state().is_complete());
    }
    SUBCASE("measured again") {
        for (const char* id : {"a@p", "b@p", "c@p", "wide@p"}) work.end(id);
        work.records.resumptions.push_back({.first_batch = 4, .cases = {1, 2}, .confirms = true});
        work.end("a@p", Status::failed);
        CHECK(work.next() == "b@p");
    }
}

TEST_CASE("a task takes only as many waiting cases as it has time for") {
    const RecordedWork work(
        "steps: {run: {a: {command: x}, b: {command: x, needs: a, matrix: {n: 1..50}}}}");
    const auto batches = forecast_batches(work.plan);
    REQUIRE(batches.size() == 2);
    CHECK(batches[0].tasks.size() == 1);
    CHECK(batches[0].tasks[0].size() == 12);
    CHECK(batches[1].tasks.size() == 4);
}

TEST_CASE("a second attempt at a step gets the earlier steps' files and none of the first's") {
    const Scratch scratch;
    const Plan plan{.scratch = scratch.path() / "work"};
    const Path first = open_shared_folder(plan, "");
    replace_file(first / "config", (first / "mesh").string());
    replace_file(first / "large", "");
    std::filesystem::resize_file(first / "large", 20'000'000);
    const Path saved = save_shared_folder(first, false);
    CHECK(open_shared_folder(plan, saved) == first);
    replace_file(first / "mesh", "half");
    open_for_append(first / "config").write_all("half", "config");

    const Path second = open_shared_folder(plan, saved);
    CHECK(list_directory(second) == Strings{"config", "large"});
    CHECK(read_file(second / "config") == (second / "mesh").string());
    CHECK(std::filesystem::equivalent(first / "large", second / "large"));
    CHECK(changed_since_saved(saved) == "");
    open_for_append(first / "large").write_all("late", "large");
    CHECK(changed_since_saved(saved) == "large");
}

}  // namespace daisyflow::test
