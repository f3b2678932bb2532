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

TEST_CASE("--set and --tag and --exclude choose the cases of several workflows") {
    const Sandbox box;
    box.write("a.yaml", R"(
steps:
  run:
    echo:
      command: printf '%s\n' "$word" >>$T/words
      measurements: 1
      matrix: {word: [old]}
      tags: {size: small}
    slow: {command: 'true', measurements: 1, tags: {size: large}}
)");
    box.write("b.yaml", "steps: {run: {plain: {command: 'true', measurements: 1}}}");
    const Strings lines =
        split(box.must("daisyflow submit --local --json --set 'word=$(touch $T/ran),\"a, b\"' . "
                       "--exclude slow"),
              "\n");
    REQUIRE(lines.size() == 2);
    CHECK(json::parse(lines[0])["set"]["word"] == json{"$(touch $T/ran)", "a, b"});
    CHECK(json::parse(lines[1])["set"].empty());
    CHECK(box.trace("words") == "$(touch $T/ran) a, b");
    const json shown =
        json::parse(box.must("daisyflow submit . --local --dry-run --json --tag size=large"));
    CHECK(shown["cases"].size() == 1);
    CHECK_HAS(box.must("daisyflow validate --local --workflow a.yaml --dry-run --tag size=small "
                       "--set word=new"),
              "a: 1 case");

    for (const auto& [flags, words] :
         Pairs{{"--set wrod=1", "no matrix has the parameter 'wrod'; did you mean 'word'?"},
               {"--tag size=smal", "did you mean 'size=small'?"},
               {"--tag sise", "did you mean 'size'?"},
               {"--exclude slwo", "--exclude 'slwo' selects no case; did you mean 'slow'?"},
               {"--tag size=large --exclude slow", "leaves no case"}}) {
        for (const char* command : {"submit . ", "validate --workflow a.yaml "}) {
            const Ran ran = box.run(join({"daisyflow ", command, "--local ", flags}, ""));
            CHECK(ran.status == 2);
            CHECK_HAS(ran.err, words);
        }
    }
}

}  // namespace
}  // namespace daisyflow::test
