#include "submit/keeper_job_resources.h"

#include "tests/support/workflows.h"

namespace daisyflow {
namespace {

KeeperSettings keeper_for(const std::string& keys, std::uint64_t node_memory, double max_time = 0) {
    Plan plan = test::expand_benchmark("command: x, " + keys).plan;
    REQUIRE(!plan.cases.empty());
    plan.keeper = {.partitions = {"p"}, .time_limit = 300};
    const ClusterPartition partition{
        .name = "p", .max_time = max_time, .nodes = {{.name = "n", .memory = node_memory}}};
    size_keeper_job(plan, {}, {.partitions = {partition}});
    return plan.keeper;
}

}  // namespace

TEST_CASE("only the keeper of a large run asks for memory and for more time") {
    constexpr std::uint64_t gigabyte = 1'000'000'000;
    const KeeperSettings small = keeper_for("matrix: {n: 1..10000}", 64 * gigabyte);
    CHECK(small.resources.memory == 0);
    CHECK(small.time_limit == 300);

    const std::string large = "measurements: 100000, matrix: {n: 1..800}";
    CHECK(keeper_for(large, 64 * gigabyte).resources.memory > 2 * gigabyte);
    CHECK(keeper_for(large, 64 * gigabyte).time_limit == 1800);
    CHECK(keeper_for(large, gigabyte, 600).resources.memory == 0);
    CHECK(keeper_for(large, gigabyte, 600).time_limit == 600);
}

}  // namespace daisyflow
