// How `nodes: each` and `nodes: pairs` pin cases to nodes.
#include "tests/support/workflows.h"

namespace daisyflow {
namespace {

test::Expanded on_nodes(const std::string& keys, const std::vector<ClusterNode>& nodes,
                        const Strings& only = {}) {
    return test::expand_text("steps: {run: {b: {" + keys + "}}}",
                             {.default_partition = "p", .only = only, .nodes = {{"p", nodes}}});
}

const std::vector<ClusterNode> five{{"n1"}, {"n2"}, {"n3"}, {"n4"}, {"n5"}};

TEST_CASE("a benchmark has a case on each node, or on pairs that leave none out") {
    CHECK(on_nodes("command: x, nodes: each", {{"n1"}, {"n2"}}).ids() == "b@p/n1 b@p/n2");
    CHECK(on_nodes("command: x, slurm: {nodes: each}", {{"n1"}}).ids() == "b@p/n1");
    CHECK(on_nodes("command: x", five).ids() == "b@p");
    CHECK(on_nodes("command: x, nodes: each", five, {"b@p/n4"}).ids() == "b@p/n4");
    const auto pairs = on_nodes("command: x, nodes: pairs", five);
    CHECK(pairs.ids() == "b@p/n1+n2 b@p/n3+n4 b@p/n3+n5 b@p/n4+n5");
    CHECK(pairs.plan.shapes[0].resources.nodes == 2);
}

TEST_CASE("idle nodes are paired with each other, and drained ones with none") {
    auto nodes = five;
    nodes[0].is_busy = nodes[4].is_busy = true;
    nodes[2].usable = false;
    const auto pairs = on_nodes("command: x, nodes: pairs", nodes);
    CHECK(pairs.ids() == "b@p/n3 b@p/n2+n4 b@p/n1+n5");
    CHECK(pairs.plan.cases[0].skip_reason != "");
}

TEST_CASE("a benchmark that cannot be pinned as it asks is an error") {
    const auto says = [](const std::string& keys, const std::string& words) {
        const std::string errors = on_nodes(keys, five).errors;
        CHECK_MESSAGE(errors.find(words) != std::string::npos, errors);
    };
    says("command: x, nodes: 2", "write 'slurm: {nodes: 2}'");
    says("command: x, nodes: pair", "pairs");
    says("command: x, nodes: [n1]", "bench.yaml:1:");
    says("kernel: stream, nodes: pairs", "give it 'nodes: each'");
    says("command: x, nodes: each, slurm: {nodes: 2}", "write 'nodes: pairs'");
    says("command: x, nodes: pairs, slurm: {tasks: 1}", "one task cannot fill a pair");
    says("command: x, nodes: each, matrix: {a: {from: 1, to: 300000}}", "limit of 1,000,000");
}

}  // namespace
}  // namespace daisyflow
