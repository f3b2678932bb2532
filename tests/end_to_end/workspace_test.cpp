// The copies that builds and cases work in, and the files that they write there.
#include "tests/end_to_end/sandbox.h"

namespace daisyflow::test {
namespace {

constexpr const char* commit_all =
    "git init -q . && git add . && git -c user.name=a -c user.email=a@example.org commit -qm a\n";

// Each case must have read the value of that parameter as `seen`.
void check_own_figures(const json& report, const std::string& parameter) {
    CHECK(report["cases"].size() > 1);
    for (const json& one : report["cases"])
        CHECK(value_of(one, "seen") == std::stod(one["parameters"][parameter].get<std::string>()));
}

std::string sweep(const std::string& build, const std::string& keys) {
    return "parameters: {partitions: bellis4}\nsteps:\n  " + build +
           "\n  run:\n    a:\n      matrix: {n: 1..14}\n      measurements: 1\n"
           "      extract: {seen: 'size (\\d+)'}\n      " +
           keys;
}

}  // namespace

TEST_CASE("cases on two nodes each read their own input, with a build and without") {
    Sandbox box;
    if (!box.start_cluster()) return;
    box.write("input", "size N\n");
    box.write(".gitignore", "solver\n");
    box.write("../helper", "sleep 0.2; cat input\n");
    box.must(std::string(commit_all) + "echo 'git describe --always; sh ../helper' >solver");
    // The program of the build holds the path of its input.
    box.write("solver.c", R"(#include <stdlib.h>
int main(void) { return system("sleep 0.2; cat " FOLDER "/input"); })");
    for (const auto& [build, command] :
         Pairs{{"", "sh solver"},
               {R"(build: cc -DFOLDER="\"$PWD\"" solver.c -o solver)", "./solver"}}) {
        CAPTURE(build);
        const json report =
            box.submit(sweep(build, "setup: sed -i s/N/$n/ input\n      command: " + command));
        check_own_figures(report, "n");
        CHECK(report["cases"][0]["node"] != report["cases"][1]["node"]);
        CHECK(read_file(Path(report["cases"][4]["output"]) / "workspace/input") == "size 5\n");
        CHECK(read_file(box.project() / "input") == "size N\n");
        CHECK_FALSE(path_exists(Path(report["directory"]) / "work"));
    }
}

TEST_CASE("tasks take turns where their cases have to share a folder") {
    Sandbox box;
    if (!box.start_cluster()) return;
    for (const std::string key :
         {"in_place: true", "cwd: $DAISYFLOW_SOURCE", "cwd: $T", "env: {AT: ~/project}"}) {
        CAPTURE(key);
        box.write("bench.yaml",
                  sweep("", "command: echo size $n >input; sleep 0.1; cat input\n      " + key));
        const Ran ran = box.run("daisyflow submit --json bench.yaml");
        CHECK_HAS(ran.err, "take turns, because");
        check_own_figures(ran.document(), "n");
    }
    CHECK(read_file(box.project() / "input") == "size 14\n");
}

TEST_CASE("tasks that follow each other share one copy, and a write behind a link is named") {
    Sandbox box;
    if (!box.start_cluster()) return;
    box.must("mkdir ../data; (cd ../data; seq 1100 | xargs touch); ln -s ../data data");
    const json report = box.submit(R"(
parameters: {partitions: zinnia}
steps:
  run:
    a:
      command: test ! -e left; touch left; pwd >>$T/folders; echo $c >data/1
      matrix: {c: 1..3}
      slurm: {cpus: $c}
      measurements: 1
)");
    CHECK(box.must("wc -l <$T/folders; sort -u $T/folders | wc -l") == "3\n1");
    CHECK_HAS(report["cases"][0]["warnings"].dump(), "data/1 was written");
}

TEST_CASE("each case finds the build as it was, and only what changed is copied again") {
    const Sandbox box;
    // Both sizes, since inotify watches only the larger folder.
    for (const std::string files : {"3", "500"}) {
        box.must("rm -rf d $T/inodes; mkdir -p d/sub; echo 1 >d/sub/x; seq -f d/%g " + files +
                 " | xargs touch");
        const json report = box.submit(
            R"(
steps:
  build: echo made >made
  run:
    a:
      matrix:
        harm: ['echo 2 >>made', 'rm made', 'mv d/sub d/moved', 'echo 2 >d/sub/x', 'chmod 0 made',
               'mkdir -p new/deep; touch new/deep/x', 'rm made; mkdir made', 'ln -sf d made', 'true']
      command: |
        test $(cat made d/sub/x | tr -d '\n')$(ls d/sub) = made1x
        test ! -e new -a ! -e d/moved -a $(stat -c %a made) != 0
        stat -c '%i %z' d/1 >>$T/inodes
        eval "$harm"
      measurements: 1
)");
        CHECK(report["counts"]["passed"] == 9);
        CHECK(box.must("sort -u $T/inodes | wc -l") == "1");
    }
}

TEST_CASE("every build variant is built, whatever an earlier build by hand has left") {
    const Sandbox box;
    box.write("solver.c",
              "#include <stdio.h>\n#include \"config.h\"\n"
              "int main(void) { printf(\"size %d\\n\", SIZE); }\n");
    std::string build = "make SIZE=$n";
    SUBCASE("make in a checkout, and outside one") {
        box.write("Makefile", "SIZE = 1\nTOP = " + box.project().string() +
                                  "\n$(TOP)/solver: solver.o\n\tcc $< -o $@\nsolver.o: config.h\n"
                                  "config.h: solver.c\n\techo '#define SIZE $(SIZE)' >$@\n");
        SUBCASE("in") {
            box.must(commit_all);
        }
        SUBCASE("outside") {}
        box.must("make");
    }
    SUBCASE("CMake") {
        box.write("config.h", "");
        box.write("CMakeLists.txt", "project(a C)\nadd_executable(solver solver.c)\n");
        box.must("CFLAGS=-DSIZE=1 cmake -B b && make -C b && ln -s $PWD/b/solver solver");
        build = "CFLAGS=-DSIZE=$n cmake -B b && make -C b";
    }
    check_own_figures(box.submit("parameters: {matrix: {n: [16, 64]}}\nsteps:\n  build: " + build +
                                 "\n  run: {a: {command: ./solver, extract: {seen: '\\d+'}}}"),
                      "n");
    CHECK(box.must("./solver") == "size 1");
}

TEST_CASE("variants whose build did nothing beside an old program fail") {
    const Sandbox box;
    box.must("cp /bin/true solver");
    const json report = box.submit(R"(
parameters: {matrix: {n: [1, 2]}}
steps: {build: test -e solver || cc -DN=$n solver.c -o solver, run: {a: {command: ./solver}}}
)",
                                   1);
    CHECK_HAS(report["cases"][0]["reason"], "holds solver from before the submit");
}

TEST_CASE("no link leads a build back into the checkout, or into another build") {
    const Sandbox box;
    const std::string workflow = R"(
parameters: {matrix: {n: [1, 3]}}
steps:
  build: echo $n >build/solver
  run: {a: {command: cat build/solver, measurements: 1, extract: {seen: '\d+'}}}
)";
    box.write(".gitignore", "ignored\n");
    box.must(std::string(commit_all) +
             "mkdir out ignored ../outside; touch out/x; ln -s project ../alias");
    for (const std::string target :
         {"$PWD/out", "$PWD/ignored", "../project/out", "$T/alias/out", "$T/outside"}) {
        CAPTURE(target);
        box.must("ln -sfn " + target + " build");
        check_own_figures(box.submit(workflow), "n");
        CHECK_FALSE(path_exists(box.project() / "build/solver"));
    }
    box.must("cd ../outside; seq 1100 | xargs touch");
    const json report = box.submit(workflow, 1);
    CHECK_HAS(report["cases"][0]["reason"], "another build has overwritten it");
    CHECK(value_of(report["cases"][1], "seen") == 3);
}

TEST_CASE("a passing run keeps what was written, names what it leaves out, and fills no hole") {
    const Sandbox box;
    box.must("truncate -s 20G sparse; echo end >>sparse");
    const json report = box.submit(R"(
steps:
  build: echo log >make.log
  run:
    a:
      command: |
        test $(stat -c %s sparse) -gt 20000000000 -a $(stat -c %b sparse) -lt 1000
        test $(tail -c 4 sparse) = end
        mkdir results; echo 42 >results/answer; head -c 101MB /dev/zero >field
      measurements: 1
)");
    const Path output = report["cases"][0]["output"];
    CHECK(read_file(output / "workspace/results/answer") == "42\n");
    CHECK_HAS(box.must("daisyflow report"), "those of a@local are in " + output.string());
    CHECK(read_file(output / "left-out.txt") == "101000000\tfield\n");
    CHECK_HAS(report["cases"][0]["warnings"].dump(), "field (101 MB) was not kept");
    CHECK(box.must("stat -c %a " + (output / "workspace").string()) == "700");
    CHECK(read_file(Path(report["builds"][0]["output"]) / "workspace/make.log") == "log\n");
}

TEST_CASE("a submit that is stopped or killed while it copies leaves nothing that prune misses") {
    Sandbox box;
    box.environment["DAISYFLOW_SCRATCH"] = box.root() / "scratch";
    box.must("mkdir data; cd data; seq 30000 | xargs touch");
    box.write("bench.yaml", "steps: {build: 'true', run: {a: {command: 'true'}}}");
    for (const std::string signal : {"TERM", "KILL"}) {
        box.must(
            "daisyflow submit --local bench.yaml &\n"
            "until [ -d $T/scratch/*/snapshot/data ]; do :; done; kill -STOP $!\n"
            "daisyflow prune; test -d $T/scratch/*/snapshot\n"
            "kill -" +
            signal + " $!; kill -CONT $! || true; ! wait $!");
        if (signal == "KILL") box.must("daisyflow prune");
        CHECK(box.must("find $T/scratch $DAISYFLOW_HOME/runs -mindepth 1").empty());
    }
}

}  // namespace daisyflow::test
