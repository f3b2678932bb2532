// Reading partitions.yaml, and drafting one from Slurm.
#include "site/partitions_file.h"

#include "base/text.h"
#include "site/partitions_from_slurm.h"
#include "tests/support/scratch.h"

namespace daisyflow {
namespace {

std::pair<Site, std::string> read(const std::string& text) {
    Diagnostics diagnostics("partitions.yaml");
    const Yaml root = parse_yaml(text, diagnostics);
    Site site = root ? read_site(root, diagnostics) : Site();
    return {site, join(diagnostics.errors(), "\n")};
}

}  // namespace

TEST_CASE("daisyfield has five live partitions with nine keys and one that is planned") {
    const auto [site, errors] = read(read_file(test::source_dir / "partitions.yaml"));
    Strings described{errors};
    for (const Partition& partition : site.partitions) {
        described.push_back(
            partition.name + ":" +
            (partition.planned ? "planned" : std::to_string(partition.metrics.size())));
    }
    CHECK(join(described, " ") ==
          " bellis4:9 bellis5:9 tansy:9 zinnia:9 chamomile:9 aster:planned");
}

TEST_CASE("the partitions file is read as strictly as a workflow") {
    const std::string errors =
        read("partitions:\n  a: {cores: many, metrics: flops_db, max_job: 1}\n  a: {}\n").second;
    CHECK_HAS(errors, "partitions.yaml:2:14: 'many' is not a whole number");
    CHECK_HAS(errors, "did you mean 'flops_dp'?");
    CHECK_HAS(errors, "did you mean 'max_jobs'?");
    CHECK_HAS(errors, "partitions.yaml:3:3: 'a' is already set on line 2");
    CHECK_HAS(read("format: 2\nnew_key: 1").second, "for a newer daisyflow");
    CHECK(read("partitions: {a: {max_task_time: 1:30:00}}").first.partitions.at(0).max_task_time ==
          5400);
}

TEST_CASE("a draft from Slurm reads back whatever the names") {
    const ClusterNode node{"n1", "x86_64", 128, 2, 4ULL << 30U, "gpu:a10:2(S:0,1),shard:8"};
    const auto read_back = read(draft_partitions_file(
        {"null", 10, {{.name = "it's: #1", .nodes = {node}}, {.name = "empty"}}}));
    REQUIRE(read_back.second.empty());
    const Partition& partition = read_back.first.partitions.at(0);
    CHECK(read_back.first.cluster == "null");
    CHECK(partition.name == "it's: #1");
    CHECK(partition.outfit.cores == 64);
    CHECK(partition.outfit.memory == 4ULL << 30U);
    REQUIRE(partition.outfit.accelerators.size() == 1);
    CHECK(partition.outfit.accelerators[0].model == "a10");
    CHECK(partition.outfit.accelerators[0].count == 2);
}

}  // namespace daisyflow
