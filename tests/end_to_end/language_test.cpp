// The workflow language, as far as it takes a run to show it.
#include "tests/end_to_end/sandbox.h"

namespace daisyflow::test {

TEST_CASE("figures are extracted from either stream or a file and are checked against expect") {
    const Sandbox box;
    const json report = box.submit(R"(
steps:
  run:
    good:
      command: |
        echo t=250; echo t=9 >&2; echo '{"n": 2}' >$DAISYFLOW_OUTPUT/r.json
      measurements: 2
      extract:
        time: {regex: 't=(\d+)', from: stdout, unit: ms}
        err: {regex: 't=(\d+)', from: stderr}
        flop_dp: {json: /n, file: $DAISYFLOW_OUTPUT/r.json, unit: GFLOP}
      expect: {time: {max: {local: 0.3 s, default: 1 ms}}, flops_dp: {min: 1}}
    slow: {command: 'printf "5\r\n"', extract: {x: '\d$'}, expect: {x: {min: 6}}, measurements: 1}
    silent: {command: 'true', extract: {x: '\d'}}
    twice: {command: seq 2, extract: {x: '\d'}}
    wrong: {command: echo FAILED, expect: {output: PASSED}}
    unavailable: {command: 'true', expect: {load_bandwidth: {min: 1 GB/s}}, measurements: 1}
)",
                                   1);
    REQUIRE(statuses(report) == "passed failed failed failed failed failed");
    const json& cases = report["cases"];
    CHECK(cases[0]["metrics"]["time"] == json{{"value", 0.25},
                                              {"unit", "s"},
                                              {"samples", {0.25, 0.25}},
                                              {"source", "output"},
                                              {"better", "lower"},
                                              {"verdict", "inconclusive"},
                                              {"verdict_reason", "no history"}});
    CHECK(value_of(cases[0], "err") == 9);
    CHECK(value_of(cases[0], "flop_dp") == 2e9);
    CHECK(cases[0]["metrics"]["flops_dp"]["source"] == "output");
    CHECK(cases[1]["reason"] == "x is 5, below the expected minimum of 6");
    CHECK(value_of(cases[1], "x") == 5);
    CHECK_HAS(cases[2]["reason"], "matches nothing");
    CHECK_HAS(cases[3]["reason"], "matches 2 times");
    CHECK_HAS(cases[4]["reason"], "'PASSED' was not printed");
    CHECK_HAS(cases[5]["reason"], "load_bandwidth has an expectation but is unavailable");
}

TEST_CASE("a stale file is never read and never removed") {
    const Sandbox box;
    box.write("old.txt", "1\n");
    box.write("log.txt", "1\n");
    const json report = box.submit(R"(
x-read: &read {regex: '\d+'}
steps:
  run:
    stale: {command: 'true', extract: {x: {<<: *read, file: old.txt}}}
    absent: {command: 'true', extract: {x: {<<: *read, file: none.txt}}}
    appends: {command: echo 2 >>log.txt, extract: {x: {<<: *read, file: log.txt}}, measurements: 2}
    unsure:
      command: 'printf "\n5" >>c.txt'
      extract: {x: {<<: *read, file: c.txt, match: first}}
      measurements: 2
    rewrites:
      command: echo 3 >same.txt
      extract: {x: {<<: *read, file: same.txt}}
      measurements: 10
    once:
      command: '[ -e o.txt ] || echo 4 >o.txt'
      extract: {x: {<<: *read, file: o.txt}}
      measurements: 2
)",
                                   1);
    REQUIRE(statuses(report) == "failed failed passed failed passed failed");
    CHECK_HAS(report["cases"][3]["reason"], "its first match may be stale");
    CHECK_HAS(report["cases"][0]["reason"], "old.txt is stale");
    CHECK_HAS(report["cases"][1]["reason"], "did not write");
    CHECK(report["cases"][2]["metrics"]["x"]["samples"] == json{2, 2});
    CHECK(read_file(box.project() / "old.txt") == "1\n");
}

TEST_CASE("runs that write the same file do not read each other's figures") {
    const Sandbox box;
    box.write("bench.yaml", R"(
steps:
  run:
    a:
      command: echo $MINE >out.txt; sleep 0.2
      extract: {x: {regex: '\d', file: out.txt}}
      measurements: 3
)");
    box.must(
        "for n in 1 2 3; do MINE=$n daisyflow submit --local --json bench.yaml >$T/$n & done; "
        "wait");
    for (const int n : {1, 2, 3}) {
        CHECK(json::parse(box.trace(std::to_string(n)))["cases"][0]["metrics"]["x"]["samples"] ==
              json{n, n, n});
    }
}

TEST_CASE("speed-ups use the primary figure and show in the table") {
    const Sandbox box;
    const json report = box.submit(R"(
steps:
  run:
    md:
      command: echo ns/day $((10 + 5 * (t - 1)))
      matrix: {t: [1, 4]}
      baseline: {t: 1}
      measurements: 1
      extract: {ns_per_day: {regex: 'ns/day (\S+)', unit: ns/day, better: higher}}
      primary: ns_per_day
      expect: {ns_per_day: {min: 10 ns/day}}
)");
    CHECK(report["cases"][1]["baseline"] == "md[t=1]@local");
    CHECK(report["cases"][1]["speedup"] == 2.5);
    CHECK(report["cases"][1]["efficiency"] == 0.625);
    const std::string text = box.must("daisyflow report | tr -s ' '");
    CHECK_HAS(text, "ns_per_day (output) speed-up efficiency");
    CHECK_HAS(text, "25 ns/day [1] 2.50x 62% [2]");
}

TEST_CASE("threads pin a command and skip what does not fit") {
    const Sandbox box;
    const json report = box.submit(R"(
steps:
  run:
    pinned:
      command: |
        echo $OMP_NUM_THREADS $OMP_PLACES $(env -u OMP_NUM_THREADS nproc) >>$T/seen
        sleep 0.2; taskset -p $PPID | grep -o '[^ ]*$' >$T/worker
      threads: $t
      matrix: {t: [1, 9999]}
      measurements: 1
    free: {command: nproc >$T/free, measurements: 1}
)");
    CHECK(statuses(report) == "passed skipped passed");
    CHECK_HAS(report["cases"][1]["reason"], "needs 9999 cores");
    CHECK(box.trace("seen") == "1 cores 1");
    CHECK(box.trace("free") == box.must("nproc"));
    CHECK(trim(box.trace("worker")) == box.must("taskset -p $$ | grep -o '[^ ]*$'"));
}

TEST_CASE("setup and teardown run once and untimed and teardown runs whatever happened") {
    const Sandbox box;
    const json report = box.submit(R"(
x-both: &both {setup: echo setup >>$T/order; sleep 1, teardown: echo teardown >>$T/order}
steps:
  run:
    a: {<<: *both, command: echo run >>$T/order, measurements: 2}
    b: {<<: *both, command: sleep 60, timeout: 1.5s}
    c: {<<: *both, command: echo never >>$T/order, setup: exit 4}
    d: {command: 'true', measurements: 1, teardown: exit 5}
)",
                                   1);
    CHECK(statuses(report) == "passed timeout failed failed");
    CHECK(box.trace("order") == "setup run run teardown setup teardown teardown");
    CHECK(value_of(report["cases"][0], "runtime") < 1);
    CHECK(report["cases"][2]["reason"] == "setup exited with status 4");
    CHECK(report["cases"][3]["reason"] == "teardown exited with status 5");
}

TEST_CASE("an event runs just the workflows that it triggers and one after the other") {
    const Sandbox box;
    const auto add = [&](const std::string& name, const std::string& on) {
        box.write(".daisy/" + name + ".yml",
                  "on: " + on + "\nsteps: {run: {a: {command: 'echo " + name +
                      " >>$T/order; sleep 0.3; echo end >>$T/order', measurements: 1}}}");
    };
    add("a", "{push: {branches: main}}");
    add("b", "{push: {branches: dev}}");
    add("c", "[push, pull_request]");
    CHECK(
        split(box.must("daisyflow submit --local --json --event push --branch main .daisy/"), "\n")
            .size() == 2);
    CHECK(box.trace("order") == "a end c end");
    const Ran none = box.run("daisyflow submit --local --event schedule .daisy");
    CHECK(none.status == 0);
    CHECK_HAS(none.err, "No workflow is triggered");
    CHECK(box.run("daisyflow submit --local --event push .daisy").status == 2);
    CHECK(box.run("daisyflow submit --local --event psuh --branch main .daisy").status == 2);
}

}  // namespace daisyflow::test
