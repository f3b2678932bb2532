// How a workflow expands into cases and builds.
#include "model/variable_expansion.h"
#include "tests/support/workflows.h"

namespace daisyflow {

using test::expand_benchmark;
using test::expand_text;

TEST_CASE("a matrix expands in order and keeps its spelling") {
    CHECK(expand_benchmark("command: x, matrix: {v: [3.10, 010], f: no}", "partitions: [a, z]")
              .ids() == "b[v=3.10,f=no]@a b[v=3.10,f=no]@z b[v=010,f=no]@a b[v=010,f=no]@z");
}

TEST_CASE("exclude drops and include extends or adds") {
    CHECK(expand_benchmark("command: x, matrix: {n: [1, 2], m: [a, b], exclude: {n: 2, m: a}, "
                           "include: [{n: 1, flag: on}, {m: c, n: 3}]}")
              .ids() == "b[n=1,m=a,flag=on]@p b[n=1,m=b,flag=on]@p b[n=2,m=b]@p b[n=3,m=c]@p");
    CHECK(expand_benchmark("command: x, matrix: {include: [{n: 1}, {n: 2, m: 3}]}").ids() ==
          "b[n=1]@p b[n=2,m=3]@p");
    CHECK_HAS(expand_benchmark("command: x, matrix: {n: 1, m: 2, include: {n: 5}}").warnings,
              "$m is not set");
}

TEST_CASE("ranges count both ends") {
    const Pairs ranges{{"1..3", "1 2 3"},
                       {"08..10", "08 09 10"},
                       {"[1, 4..5]", "1 4 5"},
                       {"'1..3'", "1..3"},
                       {"../data", "../data"},
                       {"{from: 0.1, to: 0.3, step: 0.1}", "0.1 0.2 0.3"},
                       {"{from: 3, to: 1, step: -1}", "3 2 1"},
                       {"{from: 1, to: 1000, factor: 10}", "1 10 100 1000"},
                       {"{from: 1, to: 7, factor: 2}", "1 2 4"},
                       {"{from: 512KiB, to: 2MiB, factor: 2}", "512KiB 1024KiB 2048KiB"}};
    for (const auto& range : ranges) {
        Strings values;
        const auto expanded = expand_benchmark("command: x, matrix: {n: " + range.first + "}");
        for (const Case& one : expanded.plan.cases) values.push_back(one.parameters.at(0).second);
        CHECK(expanded.errors + join(values, " ") == range.second);
    }
}

TEST_CASE("each build variant is built once per partition and kernels need no build") {
    const auto expanded = expand_text(R"(
parameters: {partitions: [a, z], matrix: {cc: [gcc, clang]}, slurm: {account: x, tasks: $r}}
steps:
  build: make
  run:
    s: {command: ./s, matrix: {r: 2}, partitions: a}
    t: {command: ./t, matrix: {r: 1}}
    k: {kernel: stream, slurm: {tasks: 1}}
)");
    CHECK(expanded.ids() ==
          "s[cc=gcc,r=2]@a s[cc=clang,r=2]@a t[cc=gcc,r=1]@a t[cc=gcc,r=1]@z "
          "t[cc=clang,r=1]@a t[cc=clang,r=1]@z k@a k@z");
    const Plan& plan = expanded.plan;
    REQUIRE(plan.builds.size() == 4);
    CHECK(plan.builds[plan.cases[5].build.value()].id == "build[cc=clang]@z");
    CHECK(plan.cases[0].build == plan.cases[2].build);
    CHECK_FALSE(plan.cases[6].build.has_value());
    CHECK(plan.shapes[plan.builds[0].shape].resources == Resources{.account = "x"});
    CHECK(plan.shapes[plan.cases[0].shape].resources == Resources{.account = "x", .tasks = 2});
}

TEST_CASE("variants inherit and maps merge key by key") {
    const auto expanded = expand_text(R"(
x-common: &common {warmup: 2}
parameters: {timeout: 1:30:00, env: {A: 0, Z: ""}}
steps:
  run:
    b:
      <<: *common
      command: base
      env: {A: 1, B: true}
      metrics: FLOP_FP64
      variants:
        same:
        other: {command: other, env: {B: 010, C: }, timeout: 90s, metrics: ["cuda:::dram_volume"]}
        native: {kernel: stream}
)");
    REQUIRE(expanded.ids() == "b/same@p b/other@p b/native@p");
    const auto& benchmarks = expanded.plan.benchmarks;
    CHECK(benchmarks[0].command == "base");
    CHECK(benchmarks[0].timeout == 5400);
    CHECK(benchmarks[0].metrics == Strings{"flop_dp"});
    CHECK(benchmarks[1].env == Pairs{{"Z", ""}, {"A", "1"}, {"B", "010"}, {"C", ""}});
    CHECK(benchmarks[1].timeout == 90);
    CHECK(benchmarks[1].warmup == 2);
    CHECK(benchmarks[1].metrics == Strings{"cuda:::memory_volume"});
    CHECK(benchmarks[2].command.empty());
}

TEST_CASE("a variant builds on what it inherits and takes none of it away") {
    const auto expanded = expand_benchmark(
        "command: x, env: {F: $F -g}, matrix: {n: 1..3, exclude: {n: 1}}, expect: {runtime: {min: "
        "1}, output: a}, "
        "variants: {v: {env: {F: '${F} -s'}, matrix: {exclude: {n: 2}}, expect: {runtime: {max: "
        "2}, output: b}}}",
        "env: {F: $F -O3}");
    REQUIRE(expanded.ids() == "b/v[n=3]@p");
    const Benchmark& benchmark = expanded.plan.benchmarks[0];
    Environment environment{{"F", "-Wall"}};
    CHECK(apply_env(benchmark.env, environment).empty());
    CHECK(environment["F"] == "-Wall -O3 -g -s");
    CHECK(benchmark.expect.at(0).min.size() + benchmark.expect.at(0).max.size() == 2);
    CHECK(benchmark.required_output == Strings{"a", "b"});
}

TEST_CASE("slurm values mean what they mean to sbatch") {
    const auto resources = [](const std::string& keys) {
        return expand_benchmark("command: x, " + keys).plan.shapes.at(0).resources;
    };
    CHECK(resources("slurm: {memory: 4G}").memory == 4ULL << 30U);
    CHECK(resources("slurm: {memory: 512}").memory == 512U << 20U);
    CHECK(resources("slurm: {memory: 4GB}").memory == 4'000'000'000);
    CHECK(resources("slurm: {gpus: 'a10:2'}").gpus == "a10:2");
    CHECK(resources("threads: 3, slurm: {exclusive: no}") ==
          Resources{.cpus = 3, .exclusive = false, .cpus_are_cores = true});
    CHECK(resources("threads: 3") == Resources{});
}

TEST_CASE("the command line selects partitions and cases") {
    const std::string text =
        "parameters: {partitions: [a, z]}\n"
        "steps: {run: {s: {command: x, matrix: {n: [1, 2]}}, t: {command: x, partitions: a}}}";
    CHECK(expand_text(text, {.local = true}).ids() == "s[n=1]@local s[n=2]@local t@local");
    CHECK(expand_text(text, {.partitions = {"q"}}).ids() == "s[n=1]@q s[n=2]@q");
    CHECK(expand_text(text, {.only = {"t", "s[n=2]@z"}}).ids() == "s[n=2]@z t@a");
    CHECK(expand_text(text, {.only = {"s[n=1]"}}).ids() == "s[n=1]@a s[n=1]@z");
}

TEST_CASE("env entries see each other in any order and themselves as inherited") {
    Environment environment{{"PATH", "/bin"}, {"HOME", "/h"}};
    const Strings undefined = apply_env(
        {{"PATH", "$ROOT/bin:$PATH"}, {"ROOT", "$HOME/r"}, {"LIB", "x:$LIB"}, {"O", "$GONE$(id)"}},
        environment);
    CHECK(environment == Environment{{"PATH", "/h/r/bin:/bin"},
                                     {"HOME", "/h"},
                                     {"ROOT", "/h/r"},
                                     {"LIB", "x:"},
                                     {"O", "$(id)"}});
    CHECK(undefined == Strings{"GONE"});
}

TEST_CASE("too many cases are refused without being made") {
    for (const char* matrix : {"n: 1..1000001", "n: 1..1000000000000000", "a: 1..1001, b: 1..1000",
                               "a: 1..9999, b: 1..9999, c: 1..9999, d: 1..9999, e: 1..9999"}) {
        CHECK_HAS(expand_benchmark(std::string("command: x, matrix: {") + matrix + "}").errors,
                  "limit of 1,000,000 combinations");
    }
    CHECK_HAS(expand_benchmark("command: x, matrix: {n: 1..1000}",
                               "partitions: [a, b], matrix: {m: 1..501}")
                  .errors,
              "limit of 1,000,000 combinations");
}

}  // namespace daisyflow
