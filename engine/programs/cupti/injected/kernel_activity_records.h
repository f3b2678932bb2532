// CUPTI's records of the kernels that ran, which need no permission for counters.
#pragma once

#include <cstdint>
#include <functional>

namespace daisyflow::injected {

struct KernelRun {
    std::uint32_t correlation = 0;  // of the call that launched it
    std::uint32_t gpu = 0;
    const char* symbol = "";
    std::uint64_t threads = 0;
    std::uint64_t start = 0;  // nanoseconds; both 0 if it had not ended
    std::uint64_t end = 0;
    std::uint32_t stream = 0;
    std::uint64_t node = 0;  // in a graph; they rise in the order of creation
    bool is_clustered = false;
};

// Once in a process. The sink is called from any thread, but from one at a time.
void receive_kernel_runs(std::function<void(const KernelRun&)> sink);

void record_kernel_runs(bool on);

// Hands over all that CUPTI holds. False if it has dropped any, now or earlier.
[[nodiscard]] bool flush_kernel_runs();

}  // namespace daisyflow::injected
