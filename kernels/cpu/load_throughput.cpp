// Vector loads and next to nothing else, from whichever level of the memory the size fits in.
#include <algorithm>
#include <deque>

#include "kernels/cpu/core_frequency.h"
#include "kernels/cpu/first_touch_buffer.h"
#include "kernels/cpu/kernel_factories.h"

namespace daisyflow::cpu {
namespace {

// Half of the smallest first-level cache in use.
constexpr std::uint64_t default_bytes_per_thread = 16U << 10U;

// Loaded between two timings of the clock.
constexpr std::size_t slice_volume = 16U << 20U;

// Enough for about a tenth of a second, whether from the nearest caches or from further away.
std::uint64_t default_passes(std::uint64_t bytes) {
    constexpr std::uint64_t near_bytes = 256U << 10U;
    const std::uint64_t volume = bytes <= near_bytes ? 16ULL << 30U : 2ULL << 30U;
    return std::max<std::uint64_t>(1, volume / bytes);
}

// Differs between neighbours in many bits, so that a wrong address changes the sum.
std::uint64_t word_at(std::size_t i) {
    return (i + 1) * 0x9E3779B97F4A7C15;
}

class LoadThroughput : public Kernel {
public:
    explicit LoadThroughput(const KernelConfig& config)
        : config_(config),
          bytes_(part_bytes(
              config.size != 0 ? config.size : default_bytes_per_thread * config.team.size(),
              config.team.size(), 0)),
          passes_(config.iterations != 0 ? config.iterations : default_passes(bytes_)) {
        const std::size_t words = bytes_ / sizeof(std::uint64_t);
        const std::size_t lanes = config.loops->vector_bytes / sizeof(std::uint64_t);
        for (std::size_t i = 0; i < words; ++i) {
            if (i / lanes % loads_per_addition == 0) sum_of_pass_ += word_at(i);
        }
        for (std::size_t i = 0; i < config.team.size(); ++i) buffers_.emplace_back(bytes_);
        config_.team.run([&](std::size_t thread) {
            for (std::size_t i = 0; i < words; ++i) data(thread)[i] = word_at(i);
        });
    }

    [[nodiscard]] KnownWork work() const override {
        const std::uint64_t size = bytes_ * config_.team.size();
        const double volume = static_cast<double>(size) * static_cast<double>(passes_);
        KnownWork work{.loads = volume / static_cast<double>(config_.loops->vector_bytes),
                       .load_volume = volume,
                       .working_set = size};
        if (const auto past_caches = config_.team.bytes_past_caches(); size >= past_caches) {
            work.memory_volume = volume;
        } else {
            work.why_no_memory_volume =
                "the data may stay in the caches; see load_bandwidth, or raise 'size' to " +
                std::to_string(past_caches) + " bytes or more";
        }
        return work;
    }

    double repeat(Region& region) override {
        const double seconds = config_.team.time(region, [this](std::size_t thread) {
            if (config_.loops->load(data(thread), bytes_, passes_) != sum_of_pass_ * passes_) {
                throw WrongResult("wrong sum of loaded words on " + config_.team.core_of(thread));
            }
        });
        const std::size_t slice = std::min<std::size_t>(bytes_, slice_volume);
        observed_ =
            time_core_clock(config_.team, seconds, [&](std::size_t thread, std::size_t number) {
                config_.loops->load(
                    buffers_[thread].at<std::uint64_t>(number % (bytes_ / slice) * slice), slice,
                    slice_volume / slice);
            });
        return seconds;
    }

    [[nodiscard]] Figures observed() const override { return observed_; }

private:
    [[nodiscard]] std::uint64_t* data(std::size_t thread) const {
        return buffers_[thread].at<std::uint64_t>(0);
    }

    KernelConfig config_;
    std::size_t bytes_;  // of one thread
    std::uint64_t passes_;
    std::uint64_t sum_of_pass_ = 0;
    std::deque<Buffer> buffers_;
    Figures observed_;
};

}  // namespace

std::unique_ptr<Kernel> make_load_throughput(const KernelConfig& config) {
    return std::make_unique<LoadThroughput>(config);
}

}  // namespace daisyflow::cpu
