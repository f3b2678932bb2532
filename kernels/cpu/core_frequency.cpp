#include "kernels/cpu/core_frequency.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <numeric>
#include <vector>

namespace daisyflow::cpu {
namespace {

constexpr int links = 100;  // in one round
constexpr int rounds = 300;

// The loops are assembly so that they are the same in every kind of build. They add a register,
// since some cores fold the addition of a constant away.
void add_chain() {
    std::uint64_t value = 1;
    std::uint64_t left = rounds;
    const std::uint64_t step = 3;
#ifdef __x86_64__
    asm volatile("1: .rept %c3; add %2, %0; .endr; dec %1; jnz 1b"
                 : "+&r"(value), "+&r"(left)
                 : "r"(step), "i"(links)
                 : "cc");
#else
    asm volatile("1: .rept %c3; add %0, %0, %2; .endr; subs %1, %1, 1; b.ne 1b"
                 : "+&r"(value), "+&r"(left)
                 : "r"(step), "i"(links)
                 : "cc");
#endif
}

#ifdef __x86_64__
// A multiplication takes at least three cycles on every x86, and suffers less from SMT than an add.
void multiply_chain() {
    std::uint64_t value = 1;
    std::uint64_t left = rounds;
    const std::uint64_t factor = 3;
    asm volatile("1: .rept %c3; imul %2, %0; .endr; dec %1; jnz 1b"
                 : "+&r"(value), "+&r"(left)
                 : "r"(factor), "i"(links)
                 : "cc");
}
#endif

double hertz_by(void (*chain)(), int cycles_per_link) {
    using Clock = std::chrono::steady_clock;
    const auto before = Clock::now();
    const auto start = Clock::now();
    chain();
    const auto end = Clock::now();
    const auto reading = std::min(start - before, (end - start) / 100);
    return cycles_per_link * links * rounds /
           std::chrono::duration<double>(end - start - reading).count();
}

// Whatever disturbs a chain makes it slower, so the faster one is nearer the truth.
double hertz_now() {
#ifdef __x86_64__
    return std::max(hertz_by(add_chain, 1), hertz_by(multiply_chain, 3));
#else
    return hertz_by(add_chain, 1);
#endif
}

}  // namespace

Figures time_core_clock(const ThreadTeam& team, double seconds,
                        const std::function<void(std::size_t, std::size_t)>& load) {
    std::vector<double> clocks(team.size());
    team.run([&](std::size_t thread) {
        std::array<double, clock_slices> samples{};
        for (std::size_t slice = 0; slice < clock_slices; ++slice) {
            load(thread, slice);
            samples.at(slice) = hertz_now();
        }
        std::ranges::sort(samples);
        clocks[thread] = samples[clock_slices / 2];
    });
    const double together = std::accumulate(clocks.begin(), clocks.end(), 0.0);
    const auto cores = static_cast<double>(team.size());
    return {
        {"frequency", together / cores}, {"active_cores", cores}, {"cycles", together * seconds}};
}

}  // namespace daisyflow::cpu
