#include "kernels/cpu/pinned_thread_team.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <exception>
#include <numeric>
#include <thread>
#include <vector>

namespace daisyflow::cpu {

ThreadTeam::ThreadTeam(const Topology& topology, std::size_t size)
    : topology_(&topology), cores_(size) {
    std::iota(cores_.begin(), cores_.end(), 0);
}

std::uint64_t ThreadTeam::bytes_past_caches() const {
    // STREAM's rule of four times the caches. Some Arm boards do not describe theirs.
    constexpr std::uint64_t assumed_bytes = 64U << 20U;
    const auto bytes = topology_->cache_bytes_of(cores_);
    return 4 * (bytes == 0 ? assumed_bytes : bytes);
}

double ThreadTeam::time(Region& region, const std::function<void(std::size_t)>& work) const {
    using Clock = std::chrono::steady_clock;
    std::vector<Clock::time_point> starts(size());
    std::vector<Clock::time_point> ends(size());
    std::vector<std::exception_ptr> failures(size());
    std::atomic<std::size_t> ready = 0;
    const auto member = [&](std::size_t thread) {
        try {
            topology_->pin_thread(cores_[thread], 1);
            // Spinning, because a sleeping thread would start tens of microseconds late.
            for (++ready; ready < size();) std::this_thread::yield();
            starts[thread] = Clock::now();
            work(thread);
            ends[thread] = Clock::now();
        } catch (...) {
            failures[thread] = std::current_exception();
            ready = size();
        }
    };
    std::vector<std::thread> threads;
    region.enter();
    try {
        for (std::size_t thread = 0; thread < size(); ++thread)
            threads.emplace_back(member, thread);
    } catch (...) {
        failures[threads.size()] = std::current_exception();
        ready = size();
    }
    for (auto& thread : threads) thread.join();
    region.leave();
    for (const auto& failure : failures) {
        if (failure) std::rethrow_exception(failure);
    }
    return std::chrono::duration<double>(std::ranges::max(ends) - std::ranges::min(starts)).count();
}

}  // namespace daisyflow::cpu
