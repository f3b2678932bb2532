// The CPU kernels' known work, self-checks, sizes and pinning.
#include <sched.h>

#include <array>
#include <set>

#include "kernels/cpu/instruction_sets.h"
#include "kernels/cpu/kernel_factories.h"
#include "tests/support/scratch.h"

namespace daisyflow::cpu {
namespace {

daisyflow::Region unobserved;

const Loops& widest() {
    return *supported_loops().front();
}

}  // namespace

TEST_CASE("every kernel passes its self-check on every instruction set and counts its work") {
    const Topology topology;
    const ThreadTeam team(topology, topology.cores());
    const auto threads = static_cast<double>(team.size());
    for (const Loops* loops : supported_loops()) {
        CAPTURE(std::string(loops->name));
        // More rounds than single precision can add up in one go.
        const KernelConfig rounds{loops, team, flops_most_rounds + 3};
        const double flop =
            2 * threads *
            static_cast<double>(rounds.iterations * loops->chains * loops->vector_bytes) / 8;
        CHECK(make_peak_flops(rounds, Precision::dp)->work().flop_dp.value() == flop);
        CHECK(make_peak_flops(rounds, Precision::sp)->work().flop_sp.value() == 2 * flop);
        CHECK_FALSE(make_peak_flops(rounds, Precision::sp)->work().flop_dp.has_value());
        CHECK(make_peak_flops(rounds, Precision::dp)->repeat(unobserved) > 0);
        CHECK(make_peak_flops(rounds, Precision::sp)->repeat(unobserved) > 0);

        const KernelConfig sweeps{loops, team, 5, 49'152 * team.size()};
        const double elements = 5 * threads * 49'152 / 8;
        const std::array<double, 4> flops{0, elements / 2, elements / 3, 2 * elements / 3};
        for (const StreamOp op :
             {StreamOp::copy, StreamOp::scale, StreamOp::add, StreamOp::triad}) {
            const auto stream = make_stream(sweeps, op);
            CHECK(stream->work().flop_dp.value_or(0) == flops.at(static_cast<std::size_t>(op)));
            CHECK(stream->work().memory_volume.value_or(0) ==
                  (stores_reach_memory() ? 8 * elements : 0));
            CHECK(stream->repeat(unobserved) > 0);
        }
        const auto load = make_load_throughput(sweeps);
        CHECK(load->work().load_volume.value() == 8 * elements);
        CHECK(load->work().loads.value() ==
              8 * elements / static_cast<double>(loops->vector_bytes));
        CHECK_FALSE(load->work().memory_volume.has_value());
        CHECK(load->repeat(unobserved) > 0);
    }
}

TEST_CASE("a loop that does less than it is credited with fails the self-check") {
    const Topology topology;
    Loops lazy = widest();
    lazy.flops_sp = [](std::uint64_t rounds) { return widest().flops_sp(rounds - 1); };
    lazy.load = [](const std::uint64_t* data, std::size_t bytes, std::uint64_t passes) {
        return widest().load(data, bytes - block_bytes, passes);
    };
    const KernelConfig config{&lazy, ThreadTeam(topology, 1), flops_most_rounds, 4096};
    CHECK_THROWS_AS(static_cast<void>(make_peak_flops(config, Precision::sp)->repeat(unobserved)),
                    WrongResult);
    CHECK_THROWS_AS(static_cast<void>(make_load_throughput(config)->repeat(unobserved)),
                    WrongResult);

    const auto stream = make_stream({&lazy, ThreadTeam(topology, 1), 1, 49'152}, StreamOp::triad);
    CHECK(stream->repeat(unobserved) > 0);
    lazy.stream = [](StreamOp op, double* a, const double* b, const double* c, std::size_t count,
                     double s) {
        widest().stream(op, a, b, c, count - block_bytes / sizeof(double), s);
    };
    CHECK_THROWS_AS(static_cast<void>(stream->repeat(unobserved)), WrongResult);
}

TEST_CASE("the default stream is well past the caches and an impossible size is refused") {
    const Topology topology;
    const ThreadTeam team(topology, 1);
    CHECK(make_stream({&widest(), team}, StreamOp::copy)->work().working_set >=
          4 * topology.cache_bytes(1));
    CHECK_THROWS_WITH(
        static_cast<void>(make_stream({&widest(), team, 1, 1ULL << 55U}, StreamOp::add)),
        doctest::Contains("more than this node's"));
    CHECK_THROWS_WITH(static_cast<void>(make_stream({&widest(), team, 1, 100}, StreamOp::add)),
                      doctest::Contains("too small"));
}

TEST_CASE("threads are pinned one to a core inside the CPUs that the process was given") {
    const Topology whole;
    std::vector<int> cpus(whole.cores());
    ThreadTeam(whole, cpus.size()).run([&](std::size_t thread) {
        cpu_set_t set{};
        sched_getaffinity(0, sizeof set, &set);
        cpus[thread] = CPU_COUNT(&set) == 1 ? sched_getcpu() : -1;
    });
    for (std::size_t core = 0; core < cpus.size(); ++core)
        CHECK(cpus[core] == static_cast<int>(whole.cpu_of(core)));
    CHECK(std::set(cpus.begin(), cpus.end()).size() == cpus.size());

    whole.pin_thread(whole.cores() - 1, 1);
    const Topology confined;
    whole.unpin_thread();
    CHECK(confined.cores() == 1);
    CHECK(confined.cpu_of(0) == whole.cpu_of(whole.cores() - 1));
}

}  // namespace daisyflow::cpu
