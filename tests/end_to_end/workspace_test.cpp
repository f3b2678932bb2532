// The copies that cases work in, and the files that they write there.
#include "tests/end_to_end/own_figures.h"

namespace daisyflow::test {
namespace {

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
    box.write("../helper", "sleep 0.2; cat input\n");  // named by a file that is no known script
    box.must(std::string(commit_all) + "echo 'git describe --always; sh ../helper' >solver");
    // The program of the build holds the path of its input.
    box.write("solver.c", R"(#include <stdlib.h>
int main(void) { return system("sleep 0.2; cat " FOLDER "/input"); })");
    for (const auto& [build, command] :
         Pairs{{"", "sh solver"},
               {R"(build: cc -DFOLDER="\"$PWD\"" solver.c -o solver)", "./solver"}}) {
        const std::string script = build;  // clang 14 cannot capture a structured binding
        CAPTURE(script);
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

TEST_CASE("paths that would not follow a case into its copy keep it in place") {
    Sandbox box;
    if (!box.start_cluster()) return;
    box.write("../template/input", "size N\n");
    box.write("run.sh", "echo size $n >../template/shared; sleep 0.1; cat ../template/shared\n");
    box.write("solver.c", R"(#include <stdlib.h>
int main(void) { return system("sleep 0.1; cat " FOLDER "/input"); })");
    std::string build;
    std::string keys;
    SUBCASE("a neighbour") {
        keys = "command: cp -r ../template $n; sed -i s/N/$n/ $n/input; cat $n/input";
    }
    SUBCASE("a neighbour in a script") {
        keys = "command: sh run.sh";
    }
    SUBCASE("output that a script sends to a whole path") {
        box.write("run.sh",
                  "echo size $n >" + (box.project() / "x").string() + "; sleep 0.1; cat x");
        keys = "command: sh run.sh";
    }
    SUBCASE("a compiled path") {
        box.must(R"(cc -DFOLDER="\"$PWD\"" solver.c -o solver; echo size 99 >input)");
        keys = "command: echo size $n >input; ./solver";
    }
    SUBCASE("the source beside a build") {
        build = "build: 'true'";
        keys =
            "setup: echo size $n >$DAISYFLOW_SOURCE/x\n      command: sleep 0.1; cat "
            "$DAISYFLOW_SOURCE/x";
    }
    check_own_figures(box.submit(sweep(build, keys)), "n");
    CHECK(box.trace("template/input") == "size N");
}

TEST_CASE("debugging information and a longer path do not make tasks take turns") {
    Sandbox box;
    if (!box.start_cluster()) return;
    box.write("a.c", "#include <assert.h>\nint main(int n, char** v) { assert(n); }\n");
    box.must("cc -g $PWD/a.c -o solver");
    box.write("bench.yaml", sweep("", "command: ./solver " + box.project().string() + "-data"));
    CHECK(box.must("daisyflow submit --dry-run bench.yaml 2>&1").find("turns, because") ==
          std::string::npos);
}

TEST_CASE("a cancelled case keeps its files, also those that it wrote beside its copy") {
    const Sandbox box;
    box.write("script", "echo 1 >checkpoint; echo 2 >../result; touch $T/begun; sleep 600");
    static_cast<void>(
        box.submit("steps: {build: 'true', run: {a: {command: sh script}}}", 0, "--detach"));
    box.await("test -e $T/begun");
    const Path output =
        box.must("daisyflow cancel >&2; daisyflow report --json | jq -r .cases[0].output");
    CHECK(read_file(output / "workspace/checkpoint") == "1\n");
    CHECK(read_file(output / "outside/workspace/result") == "2\n");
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

}  // namespace daisyflow::test
