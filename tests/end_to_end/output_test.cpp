// Reading a command's output and files, as far as it takes a run to show it.
#include "tests/end_to_end/sandbox.h"

namespace daisyflow::test {

TEST_CASE("no_output fails a case that prints it, and adds up in variants") {
    const Sandbox box;
    const json report = box.submit(R"(
steps:
  run:
    stress:
      measurements: 1
      expect: {no_output: FAULTY}
      variants:
        sound: {command: echo unit a is OK}
        inherited: {command: echo unit b is FAULTY >&2, expect: {no_output: [ERROR]}}
        own: {command: 'printf "\033[31mERR\033[0mOR\rOK   \n"', expect: {no_output: [ERROR]}}
        endless: {command: yes OK | head -c 70M || true}
        warm: {command: '! mkdir $T/warm || echo FAULTY', warmup: 1}
    named: {command: echo 3, extract: {no_output: '\d'}, expect: {no_output: {min: 2}}, measurements: 1}
)",
                                   1);
    REQUIRE(statuses(report) == "passed failed failed failed failed passed");
    CHECK(report["cases"][1]["reason"] ==
          "the command printed 'FAULTY', which 'no_output' forbids: unit b is FAULTY");
    CHECK_HAS(report["cases"][3]["reason"], "more than the 64 MiB");
    box.write("kernel.yaml", "steps: {run: {a: {kernel: stream, expect: {no_output: x}}}}");
    CHECK_HAS(box.run("daisyflow check kernel.yaml").err, "a kernel prints nothing to read");
}

TEST_CASE("a file that was only touched is stale, and one with the same content again is not") {
    const Sandbox box;
    const json report = box.submit(R"(
steps:
  run:
    a:
      setup: echo 1 >"$T/figure"
      command: cd "$T"; eval "$action"
      measurements: 2
      matrix:
        action:
          - touch figure
          - touch figure; sleep 0.05; cat figure
          - touch -d yesterday figure
          - ': >>figure'
          - echo 1 >figure
          - touch figure; echo 1 1<>figure; touch figure
          - rm figure; echo 1 >figure
          - cp -p figure new; mv new figure
      extract: {x: {regex: '\d', file: $T/figure}}
)",
                                   1);
    CHECK(statuses(report) == "failed failed failed failed passed passed passed passed");
    CHECK_HAS(report["cases"][0]["reason"], "only touched it");
    CHECK(box.trace("figure") == "1");
}

TEST_CASE("a pipe, a device or a folder is never read for a figure") {
    const Sandbox box;
    const json report = box.submit(R"(
steps:
  run:
    after:
      command: $make "$DAISYFLOW_OUTPUT/figure"
      matrix: {make: [mkfifo, mkdir, ln -s /dev/zero]}
      extract: {x: {regex: '\d', file: $DAISYFLOW_OUTPUT/figure}}
    before:
      setup: mkfifo "$T/pipe"
      command: 'true'
      extract: {x: {regex: '\d', file: $T/pipe}}
)",
                                   1);
    REQUIRE(statuses(report) == "failed failed failed failed");
    for (const json& one : report["cases"]) CHECK_HAS(one["reason"], "write a regular file");
}

TEST_CASE("repetitions that print different units give samples in one") {
    const Sandbox box;
    const json report = box.submit(R"(
steps:
  run:
    a:
      command: if [ -e "$T/once" ]; then echo 1.5 ms; else touch "$T/once"; echo 980 us; fi
      measurements: 2
      extract: {step: '^\S+'}
      expect: {step: {min: 900}}
)");
    CHECK_HAS(report["cases"][0]["warnings"].dump(), "its bounds are taken to be in us");
    CHECK(report["cases"][0]["metrics"]["step"]["samples"][0] == 980);
    CHECK(report["cases"][0]["metrics"]["step"]["samples"][1].get<double>() ==
          doctest::Approx(1500));
}

TEST_CASE("a figure without a unit is compared with earlier runs, however they printed it") {
    const Sandbox box;
    box.write("bench.yaml", R"(
steps:
  run:
    a:
      command: cat "$T/printed"
      measurements: 1
      extract: {step: {regex: 'took (\S+)', better: lower}}
)");
    const auto night = [&](const std::string& printed) {
        box.must("echo took " + printed + " >$T/printed");
        return box.run("daisyflow submit --local --json bench.yaml").document();
    };
    std::string unit;
    double baseline = 0;
    SUBCASE("in another unit") {
        unit = " us";
        baseline = 0.8;
    }
    SUBCASE("with no unit") {
        baseline = 800;
    }
    for (int i = 0; i < 7; ++i) night("800" + unit);
    const json step = night(unit.empty() ? "1600 ms" : "5.0 ms")["cases"][0]["metrics"]["step"];
    CHECK(step["unit"] == "ms");
    CHECK(step["verdict"] == "regressed");
    CHECK(step["baseline"].get<double>() == doctest::Approx(baseline));
}

TEST_CASE("a speed-up converts between printed units") {
    const Sandbox box;
    const json report = box.submit(R"(
steps:
  run:
    a:
      command: if [ $t = 1 ]; then echo took 1.6 ms; else echo took 800 us; fi
      matrix: {t: [1, 2]}
      baseline: {t: 1}
      measurements: 1
      extract: {step: {regex: 'took (\S+)', better: lower}}
      primary: step
)");
    CHECK(report["cases"][1]["speedup"].get<double>() == doctest::Approx(2));
}

}  // namespace daisyflow::test
