// Each build variant is really built, from the sources as they were submitted.
#include "tests/end_to_end/own_figures.h"

namespace daisyflow::test {
namespace {

std::string variants(const std::string& build, const std::string& command) {
    return "parameters: {matrix: {n: [16, 64]}}\nsteps:\n  build: " + build +
           "\n  run: {a: {measurements: 1, extract: {seen: '\\d+'}, command: " + command + "}}";
}

}  // namespace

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
    check_own_figures(box.submit(variants(build, "./solver")), "n");
    CHECK(box.must("./solver") == "size 1");
}

TEST_CASE("a variant is built although its script or its rule finds the old file") {
    const Sandbox box;
    box.write("solver.c", "#include <stdio.h>\nint main(void) { printf(\"%d\\n\", SIZE); }\n");
    box.write("Makefile",
              "SIZE = 1\nown.h:\n\techo $(SIZE) >$@\n%.h: %.h.in\n\techo $(SIZE) >$@\n");
    box.must("touch any.h.in; make own.h any.h; cc -DSIZE=1 solver.c -o solver; cp /bin/echo tool");
    for (const auto& [build, command] : Pairs{
             {"date >log; test -e solver || cc -DSIZE=$n solver.c -o solver", "./tool && ./solver"},
             {"make own.h SIZE=$n", "cat own.h"},
             {"make any.h SIZE=$n", "cat any.h"},
             {"./tool $n >data", "cat data"}}) {
        const std::string script = build;  // clang 14 cannot capture a structured binding
        CAPTURE(script);
        check_own_figures(box.submit(variants(build, command)), "n");
    }
}

TEST_CASE("a build reads its data as it was submitted, and its programs find their neighbours") {
    const Sandbox box;
    box.write("../tools/bin/size", "#!/bin/sh\ncat $(dirname $(realpath $0))/../share/text $1\n");
    box.write("../tools/share/text", "size ");
    box.must("chmod +x ../tools/bin/size; ln -s ../tools/bin bin; pwd >data; md5sum data >sums");
    check_own_figures(box.submit(variants("md5sum -c sums; echo $n >../made", "bin/size ../made")),
                      "n");
}

TEST_CASE("variants that share a folder outside the workspace do not pass with each other's file") {
    const Sandbox box;
    box.must("mkdir ../far; ln -s ../far far; cd far; seq 1100 | xargs touch");
    CHECK(statuses(box.submit(variants("test -e far/x || echo $n >far/x", "cat far/x"), 1)) ==
          "passed failed");
    CHECK(statuses(box.submit(
              variants("date >log; echo $n >$DAISYFLOW_SOURCE/x", "cat $DAISYFLOW_SOURCE/x"), 1)) ==
          "failed passed");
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

TEST_CASE("a submit with a build lists the sources once") {
    const Sandbox box;
    box.write("bench.yaml", "steps: {build: 'cat input', run: {a: {command: 'cat input'}}}");
    box.write("input", "1");
    box.must(commit_all);
    box.must(R"(mkdir $T/bin
printf '#!/bin/sh\necho "$*" >>%s\nexec %s "$@"\n' $T/calls $(which git) >$T/bin/git
chmod +x $T/bin/git
PATH=$T/bin:$PATH daisyflow submit --local bench.yaml)");
    CHECK(box.must("grep -c 'ls-files -z --cached' $T/calls") == "1");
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
