// Runs that are pinned to nodes which are drained, down, busy or reserved, on a real Slurm.
#include <fmt/core.h>

#include "base/hostlist.h"
#include "tests/end_to_end/validated_partition.h"

namespace daisyflow::test {
namespace {

TEST_CASE("a drained node is untested at once and keeps its reason, and the advice tests it") {
    Partition box;
    if (!box.start_with()) return;
    box.must(
        "scontrol update NodeName=zinnia1 State=DRAIN Reason='new, untouched'\n"
        "scontrol update NodeName=aster1 State=DOWN Reason=dead");
    box.must("scontrol update NodeName=tansy1 State=FUTURE");
    CHECK(reasons_of(box.validate("--nodes tansy1", 1), "tansy1") == "future");
    static_cast<void>(box.validate("--nodes 'bellis4n[1-2]'", 0));
    const json report = box.validate("--drain --wait 1h --nodes aster1,bellis4n1,zinnia1", 1);
    CHECK(report.at("hostlists").at("untested") == "aster1,zinnia1");
    CHECK(reasons_of(report, "zinnia1") == "drained (new, untouched)");
    CHECK(reasons_of(report, "aster1") == "down (dead)");
    CHECK(report.at("warnings").empty());
    CHECK(box.state_of("zinnia1") == "drained new, untouched");

    const Strings commands = report.at("advice").at(0).at("commands");
    REQUIRE(commands.size() == 3);
    CHECK(commands[2].ends_with("site.yaml --wait 3600s --drain"));
    const std::string tested = box.must(join(commands, "\n"));
    CHECK(tested.ends_with("passed:   aster1,zinnia1\nfailed:\nuntested:"));
    CHECK_HAS(tested, "scontrol delete ReservationName=validate-");
}

TEST_CASE("busy and reserved nodes are given up after the wait, and hold up no other") {
    Partition box;
    if (!box.start_with(std::string(site_workflow) +
                        "    link: {nodes: pairs, command: 'true', measurements: 1}\n"))
        return;
    box.must(
        "sbatch -p new -w tansy1 --exclusive -o /dev/null --wrap 'sleep 300'\n"
        "scontrol create reservation ReservationName=theirs Nodes=zinnia1 Users=daemon "
        "StartTime=now Duration=60");
    box.await("squeue -h -t running | grep -q tansy1");
    const json report = box.validate("--wait 3s", 1);
    CHECK(report.at("hostlists").at("untested") == "tansy1,zinnia1");
    CHECK(report.at("hostlists").at("failed") == "");
    CHECK(reasons_of(report, "tansy1").starts_with("allocated: not free within 3 s"));
    CHECK(reasons_of(report, "zinnia1").starts_with("idle, reserved: not free within 3 s"));
    CHECK_HAS(report.at("advice").dump(), "--nodes zinnia1 --reservation theirs");
    CHECK(report.at("warnings") == json{"users' jobs can reach this untested node: tansy1"});
    box.await("[ \"$(squeue -h -o %j)\" = wrap ]");

    box.must("scancel -n wrap; scontrol delete ReservationName=theirs");
    CHECK(box.run("daisyflow resume --json").document().at("hostlists").at("passed") == eight);
}

TEST_CASE(
    "with no client, suspects do not wait for a busy node, and that is given up once drained") {
    Partition box;
    if (!box.start_with()) return;
    box.must("sbatch -p new -w tansy1 --exclusive -o /dev/null --wrap 'sleep 300'");
    box.await("squeue -h -t running | grep -q tansy1");
    box.must("echo 61 >$T/zinnia1");
    const json pending = box.validate("--detach --wait 1h", 0);
    box.await("[ $(grep -c zinnia1 $T/measured) = 2 ]");
    CHECK(pending.at("nodes").size() == 8);
    box.must("scontrol update NodeName=tansy1 State=DRAIN Reason=fan");
    CHECK(reasons_of(box.await_report(), "tansy1") == "draining (fan)");
    CHECK(box.run("daisyflow wait").status == 1);
}

TEST_CASE("a partition that is down, or wrong flags, start no job") {
    Partition box;
    if (!box.start_with()) return;
    const Ran down = box.run("daisyflow validate aster --workflow site.yaml");
    CHECK(down.status == 1);
    CHECK_HAS(down.out, "idle, but its partition is down");
    CHECK_HAS(down.out, "scontrol update PartitionName=aster State=UP");
    for (const auto& [flags, words] :
         Pairs{{"nwe", "did you mean 'new'?"},
               {"", "name the partition"},
               {"new --nodes 'tansy[1-3]'", "has no node tansy[2-3]"},
               {"new --nodes 'tansy[1'", "--nodes: "},
               {"new --reservation r", "no reservation 'r'"},
               {"new --wait soon", "--wait: "},
               {"new --drain --drain-at-most 1.5", "write it as 3 or 10%"},
               {"new --drain-at-most 1", "add --drain"},
               {"new --local --drain", "--drain needs Slurm"}}) {
        const Ran ran = box.run("daisyflow validate --workflow site.yaml " + flags);
        CHECK(ran.status == 2);
        CHECK_HAS(ran.err, words);
    }
    CHECK(box.must("squeue -h -t all") == "");
    CHECK(parse_hostlist(eight) ==
          split(box.must(fmt::format("scontrol show hostnames '{}'", eight)), "\n"));
}

TEST_CASE("any workflow can run on each node, after one build") {
    Partition box;
    if (!box.start_with()) return;
    box.must("scontrol update NodeName=bellis5n1 State=DRAIN Reason=fan");
    const json report = box.submit(R"(
parameters: {partitions: [bellis4, bellis5], nodes: each}
steps:
  build: touch built
  run:
    a: {command: test -e built, measurements: 1}
    b: {command: 'true', measurements: 1}
)");
    CHECK(statuses(report) == "passed passed skipped passed passed passed skipped passed");
    CHECK(find_case(report, "a@bellis4/bellis4n2").at("node") == "bellis4n2");
    CHECK(find_case(report, "a@bellis4/bellis4n2").at("job") ==
          find_case(report, "b@bellis4/bellis4n2").at("job"));
    CHECK(find_case(report, "a@bellis5/bellis5n1").at("reason") == "bellis5n1: drained (fan)");
    CHECK_FALSE(report.contains("nodes"));
}

}  // namespace
}  // namespace daisyflow::test
