// Independent chains of multiply-adds that never leave the registers.
#include <algorithm>

#include "kernels/cpu/core_frequency.h"
#include "kernels/cpu/kernel_factories.h"

namespace daisyflow::cpu {
namespace {

// About a tenth of a second on a server core.
constexpr std::uint64_t default_rounds = 1U << 25U;

class PeakFlops : public Kernel {
public:
    PeakFlops(const KernelConfig& config, Precision precision)
        : config_(config),
          single_(precision == Precision::sp),
          lanes_(config.loops->vector_bytes / (single_ ? sizeof(float) : sizeof(double))),
          rounds_(config.iterations == 0 ? default_rounds : config.iterations) {}

    [[nodiscard]] KnownWork work() const override {
        const double flop = 2.0 * static_cast<double>(lanes_ * config_.loops->chains) *
                            static_cast<double>(rounds_ * config_.team.size());
        KnownWork work{.why_no_memory_volume = "peak_flops works in registers and moves no data"};
        (single_ ? work.flop_sp : work.flop_dp) = flop;
        return work;
    }

    double repeat(Region& region) override {
        const auto loop = single_ ? config_.loops->flops_sp : config_.loops->flops_dp;
        const double seconds = config_.team.time(region, [&](std::size_t thread) {
            for (std::uint64_t left = rounds_; left > 0;) {
                const auto rounds = std::min(left, flops_most_rounds);
                if (loop(rounds) != sum_after(rounds)) {
                    throw WrongResult("wrong sum of multiply-adds on " +
                                      config_.team.core_of(thread));
                }
                left -= rounds;
            }
        });
        const auto slice = std::clamp(rounds_ / 64, flops_most_rounds / 32, flops_most_rounds / 8);
        observed_ =
            time_core_clock(config_.team, seconds, [&](std::size_t, std::size_t) { loop(slice); });
        return seconds;
    }

    [[nodiscard]] Figures observed() const override { return observed_; }

private:
    [[nodiscard]] double sum_after(std::uint64_t rounds) const {
        const auto chains = static_cast<double>(config_.loops->chains);
        const double mean_chain = (chains - 1) / 2 + flops_step * static_cast<double>(rounds);
        return static_cast<double>(lanes_) * chains * mean_chain;
    }

    KernelConfig config_;
    bool single_;
    std::size_t lanes_;
    std::uint64_t rounds_;
    Figures observed_;
};

}  // namespace

std::unique_ptr<Kernel> make_peak_flops(const KernelConfig& config, Precision precision) {
    return std::make_unique<PeakFlops>(config, precision);
}

std::unique_ptr<Kernel> make_peak_flops(const KernelConfig& config) {
    const bool is_single = config.options.at("precision") == "sp";
    return make_peak_flops(config, is_single ? Precision::sp : Precision::dp);
}

}  // namespace daisyflow::cpu
