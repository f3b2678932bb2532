// Which cases run, as the command line and the nodes' features decide.
#include "tests/end_to_end/sandbox.h"

namespace daisyflow::test {
namespace {

TEST_CASE("nodes and partitions skip what they lack the features for") {
    Sandbox box;
    if (!box.start_cluster("PartitionName=four Nodes=bellis4n[1-2],bellis5n[1-2]")) return;
    box.must(
        "scontrol update NodeName=bellis4n1,bellis5n2 AvailableFeatures=x,ib ActiveFeatures=x,ib");
    box.write("site.yaml", R"(
parameters: {partitions: four}
steps:
  run:
    all: {command: 'true', measurements: 1}
    link: {command: 'true', measurements: 1, nodes: pairs, slurm: {constraint: 'ib&x'}}
)");
    for (const char* way : {"", "commands"}) {
        CAPTURE(way);
        const std::string daisyflow = std::string("DAISYFLOW_SLURM=") + way + " daisyflow ";
        box.write("bench.yaml", R"(
parameters: {slurm: {constraint: ib}}
steps:
  run:
    each: {command: 'true', measurements: 1, nodes: each, partitions: bellis4}
    any: {command: 'true', measurements: 1, partitions: [tansy, bellis5]}
)");
        const json report = json::parse(box.must(daisyflow + "submit bench.yaml --json"));
        CHECK(statuses(report) == "passed skipped skipped passed");
        CHECK(find_case(report, "any@bellis5")["node"] == "bellis5n2");
        CHECK(find_case(report, "each@bellis4/bellis4n2")["reason"] ==
              "its constraint 'ib' is not met by this node");
        const Ran nowhere = box.run(daisyflow + "submit bench.yaml --partition tansy");
        CHECK(nowhere.status == 2);
        CHECK_HAS(nowhere.err, "constraint: ib");
    }
    const json validated =
        json::parse(box.must("daisyflow validate four --workflow site.yaml --json"));
    CHECK(find_case(validated, "link@four/bellis4n1+bellis5n2")["status"] == "passed");
    CHECK(find_case(validated, "link@four/bellis4n2")["status"] == "skipped");
    const Ran resumed = box.run("daisyflow resume");
    CHECK(resumed.status == 0);
    CHECK_HAS(resumed.err, "Every case has a result");
}

}  // namespace
}  // namespace daisyflow::test
