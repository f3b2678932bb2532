// The CPU kernels. Each is ready to be timed once it is made.
#pragma once

#include <cstdint>
#include <memory>

#include "kernels/cpu/pinned_thread_team.h"
#include "kernels/cpu/simd_loops.h"
#include "kernels/kernel_interface.h"

namespace daisyflow::cpu {

struct KernelConfig {
    const Loops* loops;
    ThreadTeam team;
    std::uint64_t iterations = 0;  // in one repetition; 0 lets the kernel choose
    std::uint64_t size = 0;        // of all arrays of all threads together; 0 likewise
};

enum class Precision { dp, sp };

[[nodiscard]] std::unique_ptr<Kernel> make_peak_flops(const KernelConfig& config,
                                                      Precision precision);
[[nodiscard]] std::unique_ptr<Kernel> make_stream(const KernelConfig& config, StreamOp op);
[[nodiscard]] std::unique_ptr<Kernel> make_load_throughput(const KernelConfig& config);
[[nodiscard]] std::unique_ptr<Kernel> make_memory_latency(const KernelConfig& config);

}  // namespace daisyflow::cpu
