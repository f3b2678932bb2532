// The keys that say how a benchmark is measured.
#include "tests/support/workflows.h"

namespace daisyflow {

TEST_CASE("mistakes in the measurement options are reported") {
    const Pairs faults{
        {"command: x, sources: likwid", "write 'sources: {force: likwid}'"},
        {"command: x, sources: {force: likwd}", "did you mean 'likwid'?"},
        {"command: x, sources: {force: counted, forbid: [counted]}", "is forced too"},
        {"command: x, expect: {runtime: {max: 80% of peak}}", "'runtime' has no peak"},
        {"command: x, expect: {flops_dp: {min: 0.8 of peak}}", "like '80% of peak'"},
        {"command: x, expect: {flops_dp: {min: 90% of peak, max: 80% of peak}}", "swap them"},
        {"command: x, expect: {features: {fingerprint: 1}}", "only 'kernel: numerics'"},
        {"command: x, device: 'cuda:all'", "only a kernel runs on each GPU"},
        {"command: x, device: gpu", "use one of: cpu, cuda"},
        {"kernel: stream, with: {device: 'cuda:first'}", "names no device"},
        {"kernel: stream, device: cuda, with: {device: cuda}", "remove one"},
        {"kernel: stream, with: {device: cuda, isa: avx2}", "'isa' is for the CPU"},
        {"kernel: peak_flops, with: {precision: half}", "on GPUs only"},
        {"kernel: instruction_throughput, with: {precision: dp, op: mul24}", "only add and fma"},
        {"kernel: gemm, with: {duration: 10}", "set a longer 'timeout'"},
        {"kernel: gemm, with: {device: opencl}", "use one of: cuda"}};
    for (const auto& fault : faults)
        CHECK_HAS(test::expand_benchmark(fault.first).errors, fault.second);
}

TEST_CASE("an extracted figure may have the name of a metric key") {
    const auto expanded = test::expand_benchmark(
        "command: x, extract: {latency: a, Power: {regex: b, unit: W}, cycles: {regex: c, unit: "
        "ms}, flops: {regex: d, unit: GFLOPS}}, expect: {cycles: {max: 2 ms}}");
    REQUIRE(expanded.errors.empty());
    const auto& own = expanded.plan.benchmarks.at(0).extract;
    CHECK(own.at(0).better == Better::unknown);
    CHECK(own.at(1).name == "Power");
    CHECK(own.at(2).unit == "s");
}

TEST_CASE("only a case that may need a pass is given time for it") {
    const auto time_of = [](const std::string& keys) {
        return test::expand_benchmark("command: x, timeout: 1, " + keys)
            .plan.longest_time_of(JobPurpose::measure, 0);
    };
    CHECK(time_of("metrics: [cpu_time], pass_timeout: 5") == 60);
    CHECK(time_of("metrics: [flops_dp], extract: {flop_dp: {regex: a, unit: FLOP}}") == 60);
    CHECK(time_of("metrics: [flops_dp]") == 120);
    CHECK(time_of("profiler: perf, pass_timeout: 5") == 360);
}

TEST_CASE("a roofline has its ceilings once for each partition, device and number of threads") {
    const auto expanded = test::expand_text(R"(parameters: {partitions: [a, b], roofline: true}
steps:
  run:
    cpu: {command: x, threads: $t, matrix: {t: [1, 2], n: [1, 2, 3]}}
    gpu: {command: x, device: cuda, partitions: [b]}
    other: {command: x, threads: 3, roofline: false}
)");
    REQUIRE(expanded.errors.empty());
    Strings roofs;
    for (const Case& one : expanded.plan.cases) {
        if (one.id.starts_with("ceiling/flops_dp"))
            roofs.push_back(one.id.substr(one.id.find('[')));
    }
    CHECK(roofs == Strings{"[threads=1]@a", "[threads=1]@b", "[threads=2]@a", "[threads=2]@b",
                           "[device=cuda]@b"});
    CHECK(expanded.plan.cases.size() == 12 + 1 + 2 + 3 * 5);
}

TEST_CASE("a case that is pinned has the ceilings of its own nodes") {
    const auto roofs_of = [](const std::string& keys,
                             const std::optional<ValidationSettings>& validation) {
        const Plan plan =
            test::expand_text("steps: {run: {b: {command: x, roofline: true" + keys + "}}}",
                              {.default_partition = "p",
                               .nodes = {{"p", {{"n1"}, {"n2"}, {"n3"}}}},
                               .validation = validation})
                .plan;
        Strings places;
        for (const Case& one : plan.cases) {
            if (one.id == "ceiling/flops_dp@" + plan.place_of(one.shape))
                places.push_back(plan.place_of(one.shape));
        }
        return join(places, " ");
    };
    CHECK(roofs_of("", {}) == "p");
    CHECK(roofs_of(", nodes: each", {}) == "p/n1 p/n2 p/n3");
    CHECK(roofs_of(", nodes: pairs", {}) == "p/n1 p/n2 p/n3");
    CHECK(roofs_of("", ValidationSettings{"p"}) == "p/n1 p/n2 p/n3");
}

}  // namespace daisyflow
