// A chase through cache lines in random order, each load waiting for the last. No prefetcher can
// follow it, so a step costs the latency of the level that the size fits in.
#include <algorithm>
#include <deque>
#include <numeric>
#include <random>

#include "kernels/cpu/core_frequency.h"
#include "kernels/cpu/first_touch_buffer.h"
#include "kernels/cpu/kernel_factories.h"

namespace daisyflow::cpu {
namespace {

struct alignas(64) Line {
    const Line* next;
    std::uint64_t rank;  // its place in the ring
};

// About a tenth of a second, whether from the nearest caches or from further away.
std::uint64_t default_steps(std::uint64_t bytes) {
    constexpr std::uint64_t near_bytes = 512U << 10U;
    return bytes <= near_bytes ? 1U << 24U : 1U << 21U;
}

// In assembly: in an unoptimised build each step would pass through the stack.
const Line* chase(const Line* line, std::uint64_t steps) {
#ifdef __x86_64__
    asm volatile("1: mov (%0), %0; dec %1; jnz 1b" : "+r"(line), "+r"(steps) : : "cc", "memory");
#else
    asm volatile("1: ldr %0, [%0]; subs %1, %1, 1; b.ne 1b"
                 : "+r"(line), "+r"(steps)
                 :
                 : "cc", "memory");
#endif
    return line;
}

class MemoryLatency : public Kernel {
public:
    explicit MemoryLatency(const KernelConfig& config)
        : team_(config.team),
          bytes_(part_bytes(config.size, team_.size(), team_.bytes_past_caches())),
          steps_(config.iterations != 0 ? config.iterations : default_steps(bytes_)),
          places_(team_.size()) {
        for (std::size_t i = 0; i < team_.size(); ++i) buffers_.emplace_back(bytes_);
        team_.run([this](std::size_t thread) { link_ring(thread); });
    }

    [[nodiscard]] KnownWork work() const override {
        return {.loads = static_cast<double>(steps_ * team_.size()),
                .why_no_memory_volume =
                    "memory_latency waits for one line at a time; see stream for bandwidth",
                .working_set = bytes_ * team_.size()};
    }

    double repeat(Region& region) override {
        // If the ring fits in the caches, two laps reload what other work has evicted.
        if (bytes_ * team_.size() < team_.bytes_past_caches() / 4)
            team_.run([this](std::size_t thread) { advance(thread, 2 * lines()); });
        const double seconds =
            team_.time(region, [this](std::size_t thread) { advance(thread, steps_); });
        observed_ = time_core_clock(team_, seconds, [this](std::size_t thread, std::size_t) {
            advance(thread, steps_ / 1024 + 1);
        });
        const double latency = seconds / static_cast<double>(steps_);
        observed_.insert(observed_.end(), {{"latency", latency},
                                           {"latency_cycles", latency * observed_.front().second}});
        return seconds;
    }

    [[nodiscard]] Figures observed() const override { return observed_; }

private:
    [[nodiscard]] std::uint64_t lines() const { return bytes_ / sizeof(Line); }

    void link_ring(std::size_t thread) {
        Line* const all = buffers_[thread].at<Line>(0);
        std::vector<std::uint64_t> order(lines());
        std::iota(order.begin(), order.end(), 0);
        std::ranges::shuffle(order, std::mt19937_64(thread));
        for (std::uint64_t rank = 0; rank < lines(); ++rank)
            all[order[rank]] = {&all[order[(rank + 1) % lines()]], rank};
        places_[thread] = &all[order[0]];
    }

    // Continues from where it last stopped, so that a large ring is never found in the caches.
    void advance(std::size_t thread, std::uint64_t steps) {
        const std::uint64_t expected = (places_[thread]->rank + steps) % lines();
        places_[thread] = chase(places_[thread], steps);
        if (places_[thread]->rank != expected)
            throw WrongResult("the pointer chase ended at the wrong line on " +
                              team_.core_of(thread));
    }

    ThreadTeam team_;
    std::size_t bytes_;  // of one thread
    std::uint64_t steps_;
    std::vector<const Line*> places_;
    std::deque<Buffer> buffers_;
    Figures observed_;
};

}  // namespace

std::unique_ptr<Kernel> make_memory_latency(const KernelConfig& config) {
    return std::make_unique<MemoryLatency>(config);
}

}  // namespace daisyflow::cpu
