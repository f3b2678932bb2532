// No part of a credential is in a report, or in a file that others can read.
#include "tests/end_to_end/sandbox.h"

namespace daisyflow::test {

TEST_CASE("no report and no readable file holds a part of a credential") {
    Sandbox box;
    box.environment["API_TOKEN"] = "k7hush1x" + random_hex(100) + "k7hush2x";
    box.environment["CHAT_WEBHOOK"] = "https://chat.example/hooks/k7hush3x";
    box.environment["https_proxy"] = "http://ann:k7hush4x@proxy.example";
    box.environment["PLAIN"] = "k7hush5x";
    box.write("bench.yaml", R"(
notify: set -x; true $CHAT_WEBHOOK; cat
steps:
  run:
    cut: {command: 'echo "result: $API_TOKEN"', extract: {rate: 'result: (\S+)'}}
    wrapped: {command: 'echo $API_TOKEN | fold -w 7; echo ${https_proxy#*ann:}; false'}
    passes:
      env: {DB_PASSWORD: $PLAIN}
      command: echo $DB_PASSWORD ${API_TOKEN:90} kept
      measurements: 1
    long: {command: 'seq 400000; echo $CHAT_WEBHOOK', measurements: 1}
)");
    const json report = box.run("umask 022; daisyflow submit --local --json bench.yaml").document();
    REQUIRE(statuses(report) == "failed failed passed passed");
    CHECK_HAS(report["cases"][0]["reason"], "$API_TOKEN");
    CHECK(report["cases"][1]["log_tail"] == "$API_TOKEN\n$https_proxy@proxy.example");
    CHECK_HAS(box.must("daisyflow logs " + report["run"].get<std::string>() + " passes"),
              "$DB_PASSWORD $API_TOKEN kept");
    CHECK_HAS(box.must("cat $DAISYFLOW_HOME/runs/*/logs/notify.log"), "hooks/$CHAT_WEBHOOK");
    CHECK(box.run("grep -rl hush $DAISYFLOW_HOME").out == "");
    CHECK(box.must("find $DAISYFLOW_HOME -name 'case-*.log' -printf '%m\\n' | uniq") == "644");
}

TEST_CASE("a log is private while its case runs") {
    const Sandbox box;
    box.write("bench.yaml",
              "steps: {run: {a: {command: 'echo begun; until [ -e $T/go ]; do sleep 0.05; done', "
              "measurements: 1}}}");
    Background run = box.start("daisyflow submit --local bench.yaml");
    box.await("grep begun $DAISYFLOW_HOME/runs/*/logs/*/case-0.log");
    CHECK(box.must("stat -c %a $DAISYFLOW_HOME/runs/*/logs/*/case-0.log; touch $T/go") == "600");
    CHECK(run.finish() == 0);
}

}  // namespace daisyflow::test
