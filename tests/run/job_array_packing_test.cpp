#include "run/job_array_packing.h"

#include <set>

#include "report/dry_run.h"
#include "tests/support/workflows.h"

namespace daisyflow {
namespace {

Plan plan_for(const std::string& keys, PartitionPlan target, int max_array_size = 1001) {
    Plan plan = test::expand_benchmark("command: x, " + keys).plan;
    plan.targets.at(0) = std::move(target);
    plan.max_array_size = max_array_size;
    return plan;
}

}  // namespace

TEST_CASE("cases are packed into few tasks and each into exactly one") {
    const auto batches =
        forecast_batches(plan_for("matrix: {n: 1..100}", {.max_jobs = 16, .nodes = 1000}));
    REQUIRE(batches.size() == 1);
    CHECK(batches[0].tasks.size() == 9);
    CHECK(batches[0].time_limit == 7200);
    std::set<std::size_t> packed;
    for (const auto& task : batches[0].tasks) packed.insert(task.begin(), task.end());
    CHECK(packed.size() == 100);
    CHECK(work_items_in(batches[0]) == 100);
}

TEST_CASE("tasks are limited by the nodes and max_jobs and MaxArraySize") {
    const auto tasks = [](const std::string& keys, const PartitionPlan& target,
                          int max_array_size) {
        return forecast_batches(plan_for("matrix: {n: 1..1000}" + keys, target, max_array_size))
            .at(0)
            .tasks.size();
    };
    CHECK(tasks("", {.max_jobs = 16, .nodes = 5}, 1001) == 5);
    CHECK(tasks(", slurm: {nodes: 2}", {.max_jobs = 16, .nodes = 5}, 1001) == 2);
    CHECK(tasks("", {.max_jobs = 4, .nodes = 5}, 1001) == 4);
    CHECK(tasks("", {.max_jobs = 16, .nodes = 5}, 3) == 3);
}

TEST_CASE("a task asks for no more time than it needs or may have") {
    const auto limit = [](const std::string& keys, double most) {
        return forecast_batches(plan_for(keys, {.max_task_time = most})).at(0).time_limit;
    };
    CHECK(limit("timeout: 5s", 0) == 120);
    CHECK(limit("timeout: 10h", 0) == 36'060);
    CHECK(limit("timeout: 20", 600) == 600);
    CHECK(limit("timeout: 20", 650) == 600);
}

TEST_CASE("node-hours count every node, and the extra tasks if all cases time out") {
    const Plan plan =
        plan_for("timeout: 1h, slurm: {nodes: 2}, matrix: {n: 1..5}", {.max_jobs = 16, .nodes = 2});
    const NodeHours hours = node_hours_of(plan, forecast_batches(plan));
    CHECK(hours.asked == 4);
    CHECK(hours.if_all_time_out == 10);
}

}  // namespace daisyflow
