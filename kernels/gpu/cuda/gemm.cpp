#include "kernels/gpu/cuda/gemm.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "kernels/gpu/cuda/cuda_errors.h"

namespace daisyflow::gpu::cuda {
namespace {

constexpr std::size_t largest_default_n = 7680;
constexpr std::size_t largest_n = 1U << 20U;

// Products that are queued back to back, each into a buffer of its own, before they are checked.
constexpr std::uint64_t most_in_batch = 16;

double multiply_adds(std::size_t n) {
    return std::pow(static_cast<double>(n), 3);
}

std::size_t default_n(const KernelConfig& config) {
    std::size_t n = largest_default_n;
    while (n > 1024 && multiply_adds(n) > 2 * repetition_seconds * config.nominal_rate) n /= 2;
    return n;
}

// The largest operands whose sums stay exact in any order, so that one wrong bit shows. The signs
// are random: a sum of n products has a standard deviation of about sqrt(n) * range^2 / 3, and the
// accumulator has room for twelve of them and a spare bit.
unsigned range_for(GemmFormat format, std::size_t n) {
    const double room = std::ldexp(1, format == GemmFormat::fp64 ? 52 : 23);
    const double fitting = std::sqrt(room / (4 * std::sqrt(static_cast<double>(n))));
    if (format == GemmFormat::fp64) return static_cast<unsigned>(std::min(fitting, 0x1p24));
    return static_cast<unsigned>(std::min(fitting, format == GemmFormat::bf16 ? 0x1p8 : 0x1p11));
}

class Gemm : public Kernel {
public:
    Gemm(const KernelConfig& config, GemmFormat format, Multiply multiply)
        : device_(config.device), multiply_(std::move(multiply)) {
        const std::size_t n = config.size != 0 ? config.size : default_n(config);
        if (n > largest_n)
            throw Unsupported(fmt::format("no GPU has room for n = {}; lower 'n'", n));
        problem_ = {format, n, range_for(format, n)};
        const double fitting = repetition_seconds * config.nominal_rate / multiply_adds(n);
        count_ = config.iterations != 0
                     ? config.iterations
                     : static_cast<std::uint64_t>(std::clamp<double>(fitting, 1, most_in_batch)) *
                           config.iteration_multiplier;
        allocate();
        device_.clear(mismatches_.get(), sizeof(Mismatches));
        launch_gemm_fill(problem_, a_.get(), b_.get());
        launch_gemm_reference(problem_, reference_.get());
        check(cudaGetLastError(), "launch a kernel");

        // cuBLAS chooses and loads its code in the first call.
        Region unobserved;
        run_batch(unobserved, 1);
    }

    [[nodiscard]] KnownWork work() const override {
        const double flop = 2 * multiply_adds(problem_.n) * static_cast<double>(count_);
        KnownWork work{.why_no_memory_volume = "it is not known how often cuBLAS reads an element",
                       .working_set = 2 * operand_bytes() + product_bytes()};
        if (problem_.format == GemmFormat::fp64) work.flop_dp = flop;
        if (problem_.format == GemmFormat::tf32) work.other = {{"flop_tensor_tf32", flop}};
        if (problem_.format == GemmFormat::fp16) work.other = {{"flop_tensor_fp16", flop}};
        if (problem_.format == GemmFormat::bf16) work.other = {{"flop_tensor_bf16", flop}};
        return work;
    }

    double repeat(Region& region) override {
        double seconds = 0;
        for (std::uint64_t done = 0; done < count_; done += products_.size())
            seconds += run_batch(region, std::min<std::uint64_t>(count_ - done, products_.size()));
        return seconds;
    }

private:
    [[nodiscard]] std::size_t product_bytes() const {
        return problem_.n * problem_.n * (problem_.format == GemmFormat::fp64 ? 8 : 4);
    }
    [[nodiscard]] std::size_t operand_bytes() const {
        const bool is_short =
            problem_.format == GemmFormat::fp16 || problem_.format == GemmFormat::bf16;
        return is_short ? product_bytes() / 2 : product_bytes();
    }

    void allocate() {
        const Description& device = device_.description();
        require_memory(device, 2, operand_bytes() + product_bytes(), "n");
        a_ = device_.allocate(operand_bytes());
        b_ = device_.allocate(operand_bytes());
        reference_ = device_.allocate(product_bytes());
        mismatches_ = device_.allocate(sizeof(Mismatches));
        const std::uint64_t room = std::max<std::uint64_t>(1, device.memory / 8 / product_bytes());
        while (products_.size() < std::min({count_, most_in_batch, room})) {
            products_.push_back(device_.allocate(product_bytes()));
            device_.clear(products_.back().get(), product_bytes());
        }
    }

    double run_batch(Region& region, std::size_t count) {
        const double seconds = time_region(device_, region, [&] {
            for (std::size_t i = 0; i < count; ++i)
                multiply_(problem_, a_.get(), b_.get(), products_[i].get());
        });
        for (std::size_t i = 0; i < count; ++i)
            launch_gemm_check(problem_, products_[i].get(), reference_.get(), mismatches_.get());
        check(cudaGetLastError(), "launch a kernel");
        require_no_mismatches(device_, mismatches_.get(), "a product");
        return seconds;
    }

    Device& device_;
    Multiply multiply_;
    GemmProblem problem_{};
    std::uint64_t count_ = 0;
    Buffer a_;
    Buffer b_;
    Buffer reference_;
    Buffer mismatches_;
    std::vector<Buffer> products_;
};

}  // namespace

std::unique_ptr<Kernel> make_gemm(const KernelConfig& config, GemmFormat format,
                                  Multiply multiply) {
    return std::make_unique<Gemm>(config, format, std::move(multiply));
}

}  // namespace daisyflow::gpu::cuda
