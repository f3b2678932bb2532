// peak_flops and instruction_throughput: chains of one instruction that never leave the registers.
#include <fmt/core.h>

#include <algorithm>

#include "kernels/gpu/arithmetic_expected_results.h"
#include "kernels/gpu/kernel_factories.h"

namespace daisyflow::gpu {
namespace {

// Enough to hide a CPU's latencies, and few enough for AVX2's sixteen registers.
constexpr unsigned cpu_chains = 12;

// A multiple of however many groups a GPU's compute unit holds at once, so that all end together.
constexpr unsigned groups_per_unit = 48;
constexpr unsigned gpu_group_size = 256;
constexpr unsigned cpu_group_size = 4;

ArithmeticLaunch shape_for(const Description& device, Instruction instruction,
                           Precision precision) {
    if (precision == Precision::dp && !device.has_fp64)
        throw Unsupported(fmt::format("{} ({}) has no double precision", device.id, device.name));
    if (precision == Precision::half && !device.has_fp16)
        throw Unsupported(fmt::format("{} ({}) has no half precision", device.id, device.name));
    const unsigned gpu_chains = precision == Precision::half ? ArithmeticLaunch::gpu_half_chains
                                                             : ArithmeticLaunch::gpu_chains;
    ArithmeticLaunch launch{
        .instruction = instruction,
        .precision = precision,
        .chains = device.is_cpu() ? cpu_chains : gpu_chains,
        .vector_bytes = std::max(device.vector_bytes, precision == Precision::dp ? 8U : 4U),
        .groups = groups_per_unit * static_cast<unsigned>(device.compute_units),
        .group_size =
            std::min(device.is_cpu() ? cpu_group_size : gpu_group_size, device.largest_group)};
    choose_constants(launch);
    return launch;
}

class Arithmetic : public Kernel {
public:
    Arithmetic(const KernelConfig& config, Instruction instruction, Precision precision)
        : device_(config.device),
          launch_(shape_for(device_.description(), instruction, precision)),
          results_(std::size_t{launch_.groups} * launch_.group_size),
          clocks_(launch_.groups),
          results_buffer_(device_.allocate(results_.size() * sizeof(std::uint32_t))),
          clocks_buffer_(device_.allocate(clocks_.size() * sizeof(Ticks))) {
        const std::vector<std::uint32_t> seeds = seeds_of(launch_);
        seeds_buffer_ = device_.allocate(seeds.size() * sizeof(std::uint32_t));
        device_.upload(seeds_buffer_.get(), seeds.data(), seeds.size() * sizeof(std::uint32_t));
        device_.finish();
        launch_.seeds = seeds_buffer_.get();
        launch_.results = results_buffer_.get();
        launch_.clocks = clocks_buffer_.get();

        const double fitting = repetition_seconds * config.nominal_rate / operations_in_round();
        const auto usual = static_cast<unsigned>(std::clamp<double>(fitting, 1, most_rounds));
        rounds_ = config.iterations != 0 ? config.iterations : usual * config.iteration_multiplier;

        // The first launch compiles or loads the code, and wakes the clock up.
        Region unobserved;
        run(unobserved, static_cast<unsigned>(std::min<std::uint64_t>(rounds_, usual)));
    }

    [[nodiscard]] KnownWork work() const override {
        const double operations = operations_in_round() * static_cast<double>(rounds_);
        KnownWork work{.other = {{"operations", operations}},
                       .why_no_memory_volume = "this kernel works in registers and moves no data"};
        const bool is_fma = launch_.instruction == Instruction::fma;
        if (!is_fma && launch_.instruction != Instruction::add) return work;
        const double flop = is_fma ? 2 * operations : operations;
        if (launch_.precision == Precision::dp) work.flop_dp = flop;
        if (launch_.precision == Precision::sp) work.flop_sp = flop;
        if (launch_.precision == Precision::half) work.other.emplace_back("flop_fp16", flop);
        return work;
    }

    double repeat(Region& region) override {
        elapsed_ = {};
        double seconds = 0;
        for (std::uint64_t left = rounds_; left > 0; left -= launch_.rounds) {
            seconds +=
                run(region, static_cast<unsigned>(std::min<std::uint64_t>(left, most_rounds)));
        }
        return seconds;
    }

    [[nodiscard]] Figures observed() const override {
        // The nanoseconds may come in steps of a thousand.
        constexpr std::uint64_t least_nanoseconds = 1'000'000;
        if (elapsed_.nanoseconds < least_nanoseconds) return {};
        return {{"frequency", 1e9 * static_cast<double>(elapsed_.cycles) /
                                  static_cast<double>(elapsed_.nanoseconds)}};
    }

private:
    struct Ticks {
        std::uint64_t cycles = 0;
        std::uint64_t nanoseconds = 0;
    };

    [[nodiscard]] double operations_in_round() const {
        const std::size_t lanes = launch_.vector_bytes / bytes_of(launch_.precision);
        return static_cast<double>(results_.size() * launch_.chains * lanes *
                                   ArithmeticLaunch::steps_per_round);
    }

    double run(Region& region, unsigned rounds) {
        launch_.rounds = rounds;
        device_.clear(launch_.results, results_.size() * sizeof(std::uint32_t));
        device_.clear(launch_.clocks, clocks_.size() * sizeof(Ticks));
        const double seconds = time_region(device_, region, [this] { device_.launch(launch_); });
        device_.download(results_.data(), launch_.results, results_.size() * sizeof(std::uint32_t));
        device_.download(clocks_.data(), launch_.clocks, clocks_.size() * sizeof(Ticks));
        device_.finish();

        const ExpectedResults expected(launch_);
        for (std::size_t item = 0; item < results_.size(); ++item) {
            if (expected.allows(item, results_[item])) continue;
            throw WrongResult(fmt::format("work-item {} of {} came to a wrong result", item,
                                          device_.description().id));
        }
        for (const Ticks& group : clocks_) {
            elapsed_.cycles += group.cycles;
            elapsed_.nanoseconds += group.nanoseconds;
        }
        return seconds;
    }

    Device& device_;
    ArithmeticLaunch launch_;
    std::vector<std::uint32_t> results_;
    std::vector<Ticks> clocks_;
    Buffer results_buffer_;
    Buffer clocks_buffer_;
    Buffer seeds_buffer_;
    std::uint64_t rounds_ = 0;
    Ticks elapsed_;  // of all groups in the last repetition
};

}  // namespace

std::unique_ptr<Kernel> make_peak_flops(const KernelConfig& config, Precision precision) {
    return std::make_unique<Arithmetic>(config, Instruction::fma, precision);
}

std::unique_ptr<Kernel> make_instruction_throughput(const KernelConfig& config,
                                                    Instruction instruction, Precision precision) {
    if (precision != Precision::sp && instruction != Instruction::add &&
        instruction != Instruction::fma) {
        throw std::runtime_error("only add and fma have a choice of 'precision'; remove it");
    }
    return std::make_unique<Arithmetic>(config, instruction, precision);
}

}  // namespace daisyflow::gpu
