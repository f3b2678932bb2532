#include "tests/end_to_end/sandbox.h"

namespace daisyflow::test {
namespace {

constexpr const char* one_case = "steps: {run: {say: {command: echo hello, measurements: 1}}}";

}  // namespace

TEST_CASE("a long history is printed in less memory than its text takes") {
    const Sandbox sandbox;
    CHECK(sandbox.submit(one_case)["status"] == "passed");
    sandbox.must(R"(real=$(find "$DAISYFLOW_HOME/history" -name '*.tsv')
        awk -F '\t' -v OFS='\t' '$1 != "w" { print; next }
            { for (i = 0; i < 500; i++) { $2 = sprintf("%0150d", i); print } }' "$real" >night
        for night in {1000..1999}; do ln night "${real%/*}/20000101-000000-$night.tsv"; done)");
    const std::string limit = "set -o pipefail; ulimit -v 100000; ";
    CHECK(std::stod(sandbox.must(limit + "daisyflow history bench --format csv | wc -c")) > 1.2e8);
    sandbox.must(limit + "daisyflow history bench --json >history.json");
    CHECK(sandbox.must("jq '[.series[].values[]] | length' history.json") == "500001");
}

TEST_CASE("a lack of memory and a removed working directory are reported plainly") {
    const Sandbox sandbox;
    sandbox.write("large.yaml", "steps: {run: {say: {command: x, matrix: {i: 1..250000}}}}");
    const Ran starved = sandbox.run("ulimit -v 60000; daisyflow check large.yaml");
    CHECK(starved.status == 3);
    CHECK_HAS(starved.err, "daisyflow: there is not enough memory; ");
    const Ran lost = sandbox.run("mkdir gone; cd gone; rmdir ../gone; daisyflow check large.yaml");
    CHECK(lost.err ==
          "daisyflow: the working directory no longer exists; change to one that does\n");
}

TEST_CASE("a stored batch with a number out of range is named") {
    const Sandbox sandbox;
    CHECK(sandbox.submit(one_case)["status"] == "passed");
    sandbox.must(R"(grep -l '"measure"' "$DAISYFLOW_HOME"/runs/*/batches/*.json >name
                    cp $(cat name) good)");
    for (const std::string damage : {".shape = 7", ".tasks = [[9]]", ".tasks = 3"}) {
        const Ran ran = sandbox.run("jq -c '" + damage + "' good >$(cat name); daisyflow report");
        CHECK(ran.status == 3);
        CHECK_HAS(ran.err, sandbox.must("cat name") + " is damaged");
    }
}

}  // namespace daisyflow::test
