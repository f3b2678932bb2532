// A time that a cache or a launcher may have distorted is reported with a note.
#include "tests/end_to_end/sandbox.h"

namespace daisyflow::test {
namespace {

std::string note_on(const json& one, const std::string& key = "runtime") {
    return one.at("metrics").at(key).value("note", "");
}

// A stand-in that takes a second to start, and then runs its ranks in turn.
class WithLauncher : public Sandbox {
public:
    WithLauncher() {
        write("bin/mpirun", R"(#!/bin/sh
sleep 1
ranks=$2; shift 2
for rank in $(seq $ranks); do "$@"; done | cat
)");
        must("chmod +x bin/mpirun");
        environment["PATH"].insert(0, project().string() + "/bin:");
    }
};

}  // namespace

TEST_CASE("a warm-up that fills a cache is not taken for the work") {
    const json report = Sandbox().submit(R"(steps: {run: {a: {matrix: {t: [0.04, 0.02]}, warmup: 1,
        measurements: 5, command: 'test -e data || { sleep 2; echo >data; }; sleep $t'}}})");
    for (const json& one : report["cases"]) CHECK(value_of(one, "runtime") < 2);
    CHECK_HAS(note_on(report["cases"][0]), "and wrote data");
}

TEST_CASE("the median gets a note if only the first repetition wrote a file") {
    const json report = Sandbox().submit(R"(
steps:
  run:
    plan: {measurements: 3, command: 'test -e plan || { sleep 1; echo >plan; }; sleep 0.3'}
    early: {measurements: 3, command: 'test -e early || { echo >early; sleep 1; }'}
)");
    for (const json& one : report["cases"]) {
        CHECK(one["metrics"]["runtime"]["samples"].size() == 3);
        const std::string id = one["id"];
        CHECK_HAS(note_on(one), "and wrote " + id.substr(0, id.find('@')));
    }
}

TEST_CASE("a file of setup's is not taken for the first repetition's") {
    const json report = Sandbox().submit(R"(steps: {run: {a: {setup: 'echo >input', measurements: 3,
        command: 'test -e $T/seen || { echo >$T/seen; sleep 1; }'}}})");
    CHECK(note_on(report["cases"][0]).find("wrote") == std::string::npos);
}

TEST_CASE("a launcher's time is kept where the command did not just wait for it") {
    const json report = WithLauncher().submit(R"(
steps:
  run:
    behind: {measurements: 1, command: 'mpirun -n 1 sleep 0.1 & sleep 1.5; wait'}
    in_front: {measurements: 1, command: 'sleep 1.5 & mpirun -n 1 sleep 0.1; wait'}
    child: {measurements: 1, command: 'mpirun -n 1 sh -c "sleep 1 & true"'}
)");
    for (const json& one : report["cases"]) {
        CHECK(value_of(one, "runtime") >= 1.5);
        CHECK_HAS(note_on(one), "includes the start and end of the launcher, mpirun");
        CHECK_FALSE(one["circumstances"].contains("runtime_excludes"));
    }
    CHECK_HAS(note_on(report["cases"][2], "cpu_time"), "what a rank left running");
}

TEST_CASE("a filter, a wait and another launcher are no other work") {
    const json report = WithLauncher().submit(R"(
steps:
  run:
    filter: {measurements: 1, command: 'mpirun -n 1 true | (cat; true)'}
    both: {measurements: 1, command: 'mpirun -n 1 true & (mpirun -n 1 true; true) & wait'}
)");
    for (const json& one : report["cases"])
        CHECK(one["circumstances"].value("runtime_excludes", "") == "mpirun");
}

TEST_CASE("a figure that each rank printed once has a note, whichever match is taken") {
    const json one = WithLauncher().submit(R"(steps: {run: {a: {measurements: 1,
        command: 'mpirun -n 3 echo x=1 | tee out; echo y=1 y=2',
        extract: {x: {regex: 'x=(\d)', match: last}, y: {regex: 'y=(\d)', match: last},
                  z: {regex: 'x=(\d)', match: first, file: out}}}}})")["cases"][0];
    CHECK_HAS(note_on(one, "x"), "3 copies of one rank each");
    CHECK_HAS(note_on(one, "z"), "3 copies of one rank each");
    CHECK(note_on(one, "y") == "it is from one repetition");
}

TEST_CASE("the site's umask and limits are kept, and no alias fails a case") {
    const Sandbox box;
    box.write("site.sh", R"sh(umask 027; ulimit -v 80000000 -t 9000 -f 7000000
shopt -s expand_aliases
alias group='(cd / && pwd)' loop='for i in 1 2; do echo $i; done' behind='true &'
alias half='if true; then' open='echo $(' quote='echo "' plain='echo 3'
)sh");
    box.write("bench.yaml", R"(steps: {run: {a: {measurements: 1,
        command: 'echo $(umask; ulimit -v; ulimit -t; ulimit -f; group; loop; behind; plain 4)',
        expect: {output: ^0027 80000000 9000 7000000 / 1 2 3 4$}}}})");
    const json report =
        box.run("BASH_ENV=site.sh daisyflow submit --local --json bench.yaml").document();
    INFO(report.dump());
    CHECK(statuses(report) == "passed");
}

TEST_CASE("a rate that is written without /s is judged by its median") {
    const auto status_with = [](const std::string& unit) {
        const Sandbox box;
        box.write("bench.yaml", R"(steps: {run: {a: {measurements: 3, expect: {x: {min: 80}},
            command: 'test -e seen && echo x=100 || echo x=40; echo >seen',
            extract: {x: {regex: 'x=(\d+)', better: higher, unit: )" +
                                    unit + "}}}}}");
        return statuses(box.run("daisyflow submit --local --json bench.yaml").document());
    };
    for (const std::string unit : {"MLUPS", "kIOPS", "GTEPS", "fps", "Mpps", "ns/day", "SYPD"}) {
        INFO(unit);
        CHECK(status_with(unit) == "passed");
    }
    for (const std::string unit : {"digits", "steps", "ulps"}) {
        INFO(unit);
        CHECK(status_with(unit) == "failed");
    }
}

}  // namespace daisyflow::test
