// The main job on this machine: what is run, and what is reported of it.
#include "tests/end_to_end/sandbox.h"

namespace daisyflow::test {

TEST_CASE("a local run reports commands and kernels in the documented form") {
    const Sandbox box;
    const json report = box.submit(R"(
name: first
parameters: {partitions: [zinnia, tansy]}
steps:
  run:
    nap:
      command: echo x >>$T/count; sleep "$s"
      matrix: {s: [0.10]}
      measurements: 3
      warmup: 2
      metrics: [load_bandwidth]
    triad: {kernel: stream, with: {size: 1536KiB, threads: 1, iterations: 2}, measurements: 2}
    peak: {kernel: peak_flops, with: {precision: sp, iterations: 1000}, metrics: memory_bandwidth}
)");
    CHECK(report["format"] == 1);
    CHECK(report["workflow"] == "first");
    CHECK(report["status"] == "passed");
    CHECK(json::parse(read_file(Path(report["directory"]) / "report.json")) == report);
    CHECK(box.run("daisyflow report --format json").document() == report);

    const json& nap = find_case(report, "nap[s=0.10]@local");
    CHECK(nap["parameters"] == json{{"s", "0.10"}});
    CHECK(nap["reason"].is_null());
    CHECK(value_of(nap, "runtime") >= 0.1);
    CHECK(nap["metrics"]["runtime"]["samples"].size() == 3);
    CHECK(nap["metrics"]["runtime"]["source"] == "clock");
    CHECK(nap["metrics"]["load_bandwidth"]["value"].is_null());
    CHECK_HAS(nap["metrics"]["load_bandwidth"]["reason"], "no source");
    CHECK(box.trace("count") == "x x x x x");

    const json& triad = find_case(report, "triad@local");
    CHECK(value_of(triad, "flop_dp") == 2 * 2 * 65'536);
    CHECK(triad["metrics"]["flops_dp"]["source"] == "analytic");
    CHECK(triad["metrics"]["flops_dp"]["samples"][1] ==
          262'144 / triad["metrics"]["runtime"]["samples"][1].get<double>());
#ifdef __x86_64__
    CHECK(value_of(triad, "memory_volume") == 2 * 1536 * 1024);
    CHECK(value_of(triad, "operational_intensity_dp") == doctest::Approx(1.0 / 12));
#endif
    CHECK_HAS(find_case(report, "peak@local")["metrics"]["memory_bandwidth"]["reason"],
              "moves no data");
    CHECK_HAS(box.must("daisyflow report"), "FLOP/s");
}

TEST_CASE("with no Slurm configured a workflow runs here and says so") {
    Sandbox box;
    box.environment.erase("SLURM_CONF");
    // The real client would ask the host's name server.
    box.write("../bin/scontrol", "#!/bin/sh\necho 'DNS SRV lookup failed' >&2; exit 1\n");
    box.must("chmod +x $T/bin/scontrol");
    box.environment["PATH"].insert(0, box.root() / "bin:");
    box.write("bench.yaml", "steps: {run: {a: {command: 'true', measurements: 1}}}");
    const bool is_bare =
        box.run("ls /etc/slurm*/slurm.conf || ls /run/slurm/conf || ls /usr/local/etc/slurm.conf")
            .status != 0;
    if (skip_unless(is_bare, "no-site-slurm")) return;
    const Ran ran = box.run("daisyflow submit bench.yaml");
    CHECK(ran.status == 0);
    CHECK_HAS(ran.err, "No Slurm is configured");
    CHECK_HAS(ran.err, "1 done, 0 running, 0 pending\n");
    CHECK(ran.err.find('\r') == std::string::npos);
    CHECK_HAS(ran.out, "a@local  passed");
}

TEST_CASE("a failing or crashing or hanging command costs only its own case") {
    const Sandbox box;
    const json report = box.submit(R"(
steps:
  run:
    fails: {command: 'seq 100; exit 3'}
    pipe: {command: 'false | cat'}
    crashes: {command: 'kill -SEGV $$'}
    hangs: {command: 'trap "" TERM; echo stuck; sleep 600', timeout: 1s}
    missing: {command: ./nothing-here}
    lost-cwd: {command: 'true', cwd: nowhere}
    huge: {kernel: stream, with: {size: 900TB}}
    fine: {command: cat, measurements: 1}
)",
                                   1);
    CHECK(report["status"] == "failed");
    REQUIRE(statuses(report) == "failed failed failed timeout failed failed failed passed");
    const json& cases = report["cases"];
    CHECK(cases[0]["reason"] == "the command exited with status 3");
    CHECK(cases[0]["log_tail"] == "91\n92\n93\n94\n95\n96\n97\n98\n99\n100");
    CHECK(read_file(cases[0]["log"]).starts_with("1\n2\n"));
    CHECK(cases[0]["metrics"]["runtime"]["value"].is_null());
    CHECK_HAS(cases[2]["reason"], "SIGSEGV");
    CHECK_HAS(cases[3]["reason"], "timeout of 1 s");
    CHECK(cases[3]["log_tail"] == "stuck");
    CHECK_HAS(cases[4]["log_tail"], "No such file");
    CHECK_HAS(cases[5]["reason"], "nowhere does not exist");
    CHECK_HAS(cases[6]["reason"], "more than this node's");
    const std::string text = box.must("daisyflow report");
    CHECK_HAS(text, "fails@local: failed: the command exited with status 3\n    | 91\n");
    CHECK_HAS(text, "log: " + cases[0]["log"].get<std::string>());
    CHECK(box.must("daisyflow logs hangs") == "stuck");
}

TEST_CASE("what a case leaves behind is ended and what its setup started lives until its end") {
    const Sandbox box;
    const json report = box.submit(R"(
steps:
  run:
    leaves:
      setup: sleep 600 & echo $! >$T/server
      command: |
        kill -0 $(cat $T/server)
        if [ -e $T/daemon ] && kill -0 $(cat $T/daemon); then exit 1; fi
        rm -f $T/daemon
        setsid -f sh -c 'trap "" TERM; sleep 600 & echo $! >$T/new; mv $T/new $T/daemon; wait'
        until [ -e $T/daemon ]; do sleep 0.01; done
      teardown: kill -0 $(cat $T/server)
      measurements: 2
)");
    CHECK_HAS(report["cases"][0]["warnings"].dump(), "left processes running");
    CHECK_FALSE(path_exists("/proc/" + box.trace("daemon")));
    CHECK_FALSE(path_exists("/proc/" + box.trace("server")));
}

TEST_CASE("a build runs in a copy without what git ignores and a failing one costs its own cases") {
    Sandbox box;
    box.environment["DAISYFLOW_SCRATCH"] = box.root() / "scratch";
    box.must(
        "git init -q . && echo ignored >.gitignore && touch ignored && mkdir -p .daisy sub && "
        "echo 7 >sub/data && touch -d 2020-01-01 sub/data && ln -s sub/data link");
    box.write(".daisy/w.yml", R"(
parameters: {matrix: {cc: [good, bad]}}
steps:
  build: |
    test ! -e ignored -a ! -e built -a -e "$DAISYFLOW_SOURCE/ignored"
    test -L link -a sub/data -ot .gitignore
    echo "$cc" >built
    echo compiling with $cc
    test $cc = good
  run:
    a: {command: cat data ../built, cwd: sub, measurements: 1, expect: {output: '7\ngood'}}
    k: {kernel: peak_flops, with: {iterations: 10}, measurements: 1}
)");
    const Ran ran = box.run("daisyflow submit --local --json .daisy/w.yml");
    CHECK(ran.status == 1);
    const json report = ran.document();
    REQUIRE(statuses(report) == "passed failed passed");
    CHECK(report["cases"][1]["reason"] ==
          "build[cc=bad]@local failed: the build exited with status 1");
    CHECK(report["cases"][1]["log_tail"] == "compiling with bad");
    CHECK_FALSE(path_exists(box.project() / "built"));
    CHECK(box.must("cat $T/scratch/*/build-1-*/workspace/built") == "bad");
}

TEST_CASE("names and values stay text") {
    Sandbox box;
    box.environment["DAISYFLOW_HOME"] = box.root() / "it's $(touch pwned) é";
    const json report = box.submit(R"yaml(
name: "a $(touch pwned)/../b"
steps:
  run:
    "x/../y 'z' é":
      command: printf '%s|%s\n' "$v" "$E" >>$T/seen
      env: {E: "$v;$(touch pwned)"}
      matrix: {v: ['a "b"', '$(touch pwned)', '../*', '`id` $HOME']}
      measurements: 1
)yaml");
    CHECK(report["cases"][1]["id"] == "x/../y 'z' é[v=$(touch pwned)]@local");
    CHECK(box.trace("seen") ==
          "a \"b\"|a \"b\";$(touch pwned) $(touch pwned)|$(touch pwned);$(touch pwned) "
          "../*|../*;$(touch pwned) `id` $HOME|`id` $HOME;$(touch pwned)");
    CHECK(box.must("find $T -name pwned").empty());
}

TEST_CASE("a plain command runs without a shell and each repetition has an empty folder") {
    const Sandbox box;
    box.write("no-shebang", "echo fine");
    box.must("chmod +x no-shebang");
    const json report = box.submit(R"(
steps:
  run:
    plain: {command: printenv SHLVL, env: {SHLVL: 41}, measurements: 1, extract: {level: '\d+'}}
    builtin: {command: exit 0, measurements: 1}
    script: {command: ./no-shebang, measurements: 1}
    keeps:
      command: test $(ls -A "$DAISYFLOW_OUTPUT" | wc -l) = 0; echo kept >"$DAISYFLOW_OUTPUT/file"
      measurements: 2
    long: {command: sleep 1.1}
    short: {command: 'true'}
    locks: {command: chmod 500 "$DAISYFLOW_OUTPUT", measurements: 1}
    fresh: {command: test $(stat -c %a "$DAISYFLOW_OUTPUT") != 500, measurements: 1}
)");
    CHECK(
        box.must("cd $DAISYFLOW_HOME/runs/*/output/*; find . -mindepth 1 -type d | sort | xargs") ==
        "./3 ./3/1 ./3/2");
    CHECK(value_of(report["cases"][0], "level") == 41);
    CHECK(report["cases"][0]["output"].is_null());
    CHECK(read_file(Path(report["cases"][3]["output"]) / "2/file") == "kept\n");
    CHECK(report["cases"][4]["metrics"]["runtime"]["samples"].size() == 1);
    CHECK(report["cases"][5]["metrics"]["runtime"]["samples"].size() >= 5);
}

}  // namespace daisyflow::test
