// What a node must show before it passes, and what follows it from one validation to the next.
#include <fmt/core.h>

#include <deque>

#include "base/error.h"
#include "model/history_series_key.h"
#include "tests/support/simulated_validation.h"
#include "validation/common_failure_causes.h"
#include "validation/drain_limit.h"

namespace daisyflow {
namespace {

using test::failure;
using test::Fleet;
using test::printed;
using test::printing;
using test::slow;

const std::string edited = "command: y, extract: {bw: {regex: '(.*)', unit: GB/s}}";
const std::string loosely_expected = edited + ", expect: {bw: {min: 10 GB/s}}";

Fleet::Measure all_at(double gigabytes) {
    return [=](const Strings&, int) { return printed(gigabytes); };
}

// Validations one after the other, each of a partition and a workflow of its own.
class Site {
public:
    Fleet& validate(const std::string& nodes, const std::string& keys,
                    const Fleet::Measure& measure, const Strings& checks = {"b"}) {
        Fleet& fleet = fleets_.emplace_back(nodes, keys, checks);
        fleet.plan.run = fmt::format("{:02}", fleets_.size());
        fleet.plan.lineage = {"validation", "w" + fleet.plan.run, "p" + fleet.plan.run};
        std::vector<History> concerned = histories;
        std::erase_if(concerned,
                      [&](const History& one) { return !is_relevant_history(one, fleet.plan); });
        fleet.earlier = PeerHistory(concerned);
        fleet.validate(measure);
        histories.push_back(peer_history_entry_of(fleet.report));
        return fleet;
    }

    void accept() { histories.back().runs[0].is_accepted = true; }

    std::vector<History> histories;

private:
    std::deque<Fleet> fleets_;
};

// "passed", or the verdict and reasons of the first node.
std::string verdict_on(const std::string& nodes, const std::string& keys, const Result& result) {
    Fleet fleet(nodes, keys);
    const NodeStatus status =
        fleet.validate([&](const Strings&, int) { return result; }).nodes[0].fitness;
    return std::string(name_of(status)) +
           (status == NodeStatus::passed ? "" : ": " + fleet.reasons());
}

Result timed(double seconds) {
    return {.status = Status::passed, .metrics = {test::runtime(seconds)}};
}

TEST_CASE("a node that did no work does not pass, however well it agrees with its peers") {
    CHECK(verdict_on("n[1-4]", printing, printed(0)) ==
          "failed: b bw is 0 B/s, so the check did no work");
    CHECK(verdict_on("n1", printing, printed(-1)).starts_with("failed"));
    CHECK(verdict_on("n[1-4]", edited + ", expect: {bw: {min: 0 GB/s}}", printed(0)) == "passed");

    const auto of_zero = [](const std::string& unit, Better better) {
        Result result = timed(1);
        result.metrics.push_back({"x", unit, better, 0, {}, "output"});
        return verdict_on("n[1-4]", "command: x, extract: {x: {regex: '(.*)'}}", result);
    };
    CHECK(of_zero("", Better::higher).starts_with("failed"));
    CHECK(of_zero("", Better::unknown).starts_with("untested: b x is 0"));
    CHECK(of_zero("s", Better::lower).starts_with("untested: b x is 0"));
    CHECK(of_zero("", Better::lower) == "passed");

    Fleet most("n[1-5]", printing);
    most.validate([](const Strings& nodes, int) {
        return printed(nodes[0] < "n4" ? 0 : (nodes[0] == "n4" ? 60 : 100));
    });
    CHECK(most.nodes_with(NodeStatus::passed) == "n5");
}

TEST_CASE("performance without a reference is untested, and a plain check passes") {
    CHECK(verdict_on("n1", printing, printed(60))
              .starts_with("untested: b bw has nothing to be compared with"));
    CHECK(verdict_on("n1", loosely_expected, printed(60)) == "passed");
    CHECK(verdict_on("n1", edited + ", expect: {bw: {max: 99 GB/s}}", printed(60))
              .starts_with("untested"));
    CHECK(verdict_on("n1", "command: x", timed(0.003)) == "passed");
    CHECK(verdict_on("n1", "command: x", timed(3)).starts_with("untested"));
    CHECK(verdict_on("n1", "command: x, primary: runtime", timed(0.003)).starts_with("untested"));
    CHECK(verdict_on("n[1-2]", "nodes: pairs, " + edited, printed(60)).starts_with("untested"));

    Result with_gpu = test::domains({160, 900}, 200e9);
    with_gpu.parts[1].circumstances = {{"gpu", "unknown"}};
    with_gpu.parts[1].metrics[0].peak.reset();
    CHECK(verdict_on("n1", "kernel: stream", with_gpu).starts_with("untested"));
}

TEST_CASE("a short command is compared with its peers, unless it only starts a process") {
    const auto failed_of = [](double usual, double own) {
        Fleet fleet("n[1-4]", "command: x");
        fleet.validate([&](const Strings& on, int) { return timed(on[0] == "n2" ? own : usual); });
        return fleet.nodes_with(NodeStatus::failed) + fleet.nodes_with(NodeStatus::untested);
    };
    CHECK(failed_of(0.5, 0.7) == "n2");
    CHECK(failed_of(0.05, 0.07) == "n2");
    CHECK(failed_of(0.002, 5) == "n2");
    CHECK(failed_of(0.002, 0.02) == "");
}

TEST_CASE("a command that ends at once on one node, and takes long on its peers, does not pass") {
    for (const char* keys : {"command: x", "command: x, primary: runtime"}) {
        Fleet fleet("n[1-4]", keys);
        fleet.validate([](const Strings& on, int) { return timed(on[0] == "n2" ? 0.003 : 5); });
        CHECK(fleet.nodes_with(NodeStatus::passed) == "n[1,3-4]");
        CHECK_HAS(fleet.reasons(), "so the command may have done no work");
    }
}

TEST_CASE("a check whose primary figure cannot be measured is compared by its runtime") {
    Fleet fleet("n[1-4]", "command: x, metrics: [energy], primary: energy");
    const ValidationResult& result = fleet.validate([](const Strings& on, int) {
        Result one = timed(on[0] == "n2" ? 3 : 1);
        one.metrics.push_back({"energy", "J", Better::lower});
        return one;
    });
    CHECK(fleet.nodes_with(NodeStatus::failed) == "n2");
    CHECK(result.not_tested == Strings{"b energy: it was not measured"});
}

TEST_CASE("a check that only derives a count is still compared by its runtime") {
    Fleet fleet("n[1-8]", "command: x, derive: {cells: 1000}");
    fleet.validate([](const Strings& nodes, int) {
        return Result{.status = Status::passed,
                      .metrics = {test::runtime(nodes[0] == "n3" ? 20 : 10),
                                  {"cells", "", Better::unknown, 1000, {1000}, "derived"}}};
    });
    CHECK(fleet.nodes_with(NodeStatus::failed) == "n3");
}

TEST_CASE("failed nodes do not fail a sound one on a figure that has no direction") {
    const std::string keys = "command: x, extract: {score: {regex: '(.*)'}}";
    const auto scores = [](const Strings& on, int) {
        Result result = timed(1);
        result.metrics.push_back(
            {"score", "", Better::unknown, on[0] < "n3" ? 60 : 100, {}, "output"});
        return result;
    };
    Site site;
    CHECK(site.validate("n[1-6]", keys, scores).nodes_with(NodeStatus::failed) == "n[1-2]");
    CHECK(site.validate("n[1-3]", keys, scores).nodes_with(NodeStatus::passed) == "n3");
}

TEST_CASE("accepting a run keeps the earlier passes of other hardware") {
    Site site;
    site.validate("n1", printing, all_at(100));
    site.accept();
    site.validate("n2", printing, [](const Strings&, int) { return printed(50, "other"); });
    site.accept();
    site.histories[1].lineage.branch = "p03";
    CHECK(site.validate("n1", printing, all_at(100)).nodes_with(NodeStatus::passed) == "n1");
}

TEST_CASE("a node that few peers show neither sound nor faulty is measured again, and untested") {
    Fleet few("n[1-3]", printing);
    few.validate(slow({"n2"}, 0.9));
    CHECK(few.nodes_with(NodeStatus::untested) == "n2");
    CHECK_HAS(few.reasons(),
              "b bw 90% of its peers' median (90 GB/s against 100 GB/s); these peers");
    CHECK(few.plan.cases.size() == 16);

    Fleet many("n[1-30]", printing);
    many.validate(slow({"n2"}, 0.9));
    CHECK(many.nodes_with(NodeStatus::failed) == "n2");
    CHECK(many.plan.cases.size() == 31);
}

TEST_CASE("a failure follows its node through partitions, workflows and edits until it passes") {
    Site site;
    CHECK(site.validate("n[1-4]", printing, slow({"n2", "n3"})).nodes_with(NodeStatus::failed) ==
          "n[2-3]");
    CHECK(site.validate("n2", printing, all_at(61)).nodes_with(NodeStatus::failed) == "n2");
    CHECK(site.validate("n2", loosely_expected, all_at(61))
              .reasons()
              .starts_with("it failed in run 02"));
    CHECK(site.validate("n2", loosely_expected, all_at(61), {"renamed"})
              .nodes_with(NodeStatus::untested) == "n2");
    CHECK(site.validate("n[2-3]", edited, all_at(61)).nodes_with(NodeStatus::untested) == "n[2-3]");
    CHECK(site.validate("n[2-4]", edited, slow({"n2", "n3"})).nodes_with(NodeStatus::failed) ==
          "n[2-3]");
    const Fleet& other =
        site.validate("n2", "command: z", [](const Strings&, int) { return timed(0.001); }, {"c"});
    CHECK_HAS(other.report.nodes->nodes[0].warnings.at(0), "that this workflow lacks");

    CHECK(site.validate("n2", printing, all_at(100)).nodes_with(NodeStatus::passed) == "n2");
    CHECK(site.validate("n2", loosely_expected + ", cwd: x", all_at(61))
              .nodes_with(NodeStatus::passed) == "n2");
    // The partitions of other nodes are no reference.
    CHECK(site.validate("m[1-4]", printing, all_at(50)).nodes_with(NodeStatus::passed) == "m[1-4]");
}

TEST_CASE("a version that failed a node beside its peers fails it alone") {
    const auto rounding = [](const Strings& nodes, int) {
        return Result{.status = Status::passed,
                      .metrics = {test::runtime()},
                      .features = {{"fingerprint", nodes[0] == "n3" ? "bad" : "good"}}};
    };
    Site site;
    CHECK(site.validate("n[1-3]", "kernel: numerics", rounding).nodes_with(NodeStatus::failed) ==
          "n3");
    CHECK(site.validate("n3", "kernel: numerics, with: {iterations: 7}", rounding)
              .nodes_with(NodeStatus::untested) == "n3");
}

TEST_CASE("a slow decline of all nodes does not move the reference until it is accepted") {
    Site site;
    for (const double level : {100, 97, 94})
        CHECK(site.validate("n[1-8]", printing, all_at(level)).nodes_with(NodeStatus::passed) ==
              "n[1-8]");
    CHECK(site.validate("n[1-8]", printing, all_at(91)).nodes_with(NodeStatus::untested) ==
          "n[1-8]");
    CHECK(site.validate("n[1-8]", printing, all_at(88)).reasons() ==
          "b bw 88% of the median of earlier passes (88 GB/s against 100 GB/s)");
    site.accept();
    CHECK(site.validate("n1", printing, all_at(88)).nodes_with(NodeStatus::passed) == "n1");
}

TEST_CASE("the only node of its kind is compared with its own figures once they are accepted") {
    Site site;
    CHECK(site.validate("n1", printing, all_at(100)).nodes_with(NodeStatus::untested) == "n1");
    CHECK(site.validate("n1", printing, all_at(100)).nodes_with(NodeStatus::untested) == "n1");
    site.accept();
    CHECK(site.validate("n1", printing, all_at(99)).nodes_with(NodeStatus::passed) == "n1");
    CHECK(site.validate("n1", printing, all_at(80)).nodes_with(NodeStatus::failed) == "n1");
}

TEST_CASE("passes that are stored under a former digest still serve") {
    Site site;
    const Plan& plan = site.validate("n[1-4]", printing, all_at(100)).plan;
    for (Series& series : site.histories[0].series)
        series.key.definition = legacy_definition_digests(plan, plan.cases[0], "bw").at(0);
    CHECK(site.validate("n1", printing, all_at(60)).nodes_with(NodeStatus::failed) == "n1");
}

// The nodes that `--drain` takes, of a partition of which `drained` were drained earlier.
std::string drained_of(const Fleet& fleet, const std::string& at_most, std::size_t drained = 0) {
    ClusterPartition partition{.nodes = fleet.plan.targets[0].pinned};
    partition.nodes.insert(partition.nodes.end(), drained,
                           {.name = "old", .usable = false, .reason = "daisyflow: slow"});
    std::vector<const NodeVerdict*> failed;
    for (const NodeVerdict& node : fleet.report.nodes->nodes) {
        if (node.fitness == NodeStatus::failed) failed.push_back(&node);
    }
    const auto spared = nodes_not_to_drain(failed, common_causes_in(fleet.report).without_own_fault,
                                           partition, at_most);
    Strings names = fleet.report.nodes->names_with_status(NodeStatus::failed);
    std::erase_if(names, [&](const std::string& name) { return spared.contains(name); });
    return format_hostlist(names);
}

TEST_CASE("a fault that most nodes share is named and drains none, but a node's own fault does") {
    Fleet fleet("n[1-8]", printing, {"input", "b"});
    fleet.validate([&](const Strings& nodes, int before) {
        if (fleet.check == "b") return slow({"n5"})(nodes, before);
        return failure(
            fmt::format("x is {} {}B/s, below 9 GB/s", nodes[0][1], nodes[0] < "n5" ? 'M' : 'G'));
    });
    CHECK(common_causes_in(fleet.report).sentences ==
          Strings{"8 of 8 tested nodes fail alike, so look first at the check and at what they "
                  "share: input: x is 1 MB/s, below 9 GB/s"});
    CHECK(drained_of(fleet, "") == "n5");
    CHECK(drained_of(fleet, "50%") == "n5");
    CHECK(drained_of(fleet, "100%") == "n[1-8]");

    Fleet statuses("n[1-4]", printing);
    statuses.validate([](const Strings& nodes, int) {
        return failure(fmt::format("the command exited with status {}", nodes[0] == "n3" ? 7 : 1));
    });
    CHECK(drained_of(statuses, "") == "n3");
}

TEST_CASE("the worst nodes are drained up to the limit, which earlier runs have used too") {
    Fleet fleet("n[1-20]", printing);
    fleet.validate([](const Strings& nodes, int) {
        const Named<double> levels{{"n3", 70}, {"n7", 50}, {"n9", 60}};
        const double* own = lookup(levels, nodes[0]);
        return printed(own != nullptr ? *own : 100);
    });
    CHECK(common_causes_in(fleet.report).sentences.empty());
    CHECK(drained_of(fleet, "") == "n[7,9]");
    CHECK(drained_of(fleet, "", 1) == "n7");
    CHECK(drained_of(fleet, "", 2) == "");
    CHECK(drained_of(fleet, "3") == "n[3,7,9]");
    CHECK(drained_of(fleet, "0") == "");

    CHECK(drain_limit("10%", 3) == 1);
    CHECK(drain_limit("29%", 100) == 29);
    CHECK(drain_limit("0%", 100) == 0);
    for (const char* bad : {"-1", "1.5", "101%", "%", "many", "10%%", "nan", "inf"})
        CHECK_THROWS_AS(static_cast<void>(drain_limit(bad, 8)), InputError);
}

}  // namespace
}  // namespace daisyflow
