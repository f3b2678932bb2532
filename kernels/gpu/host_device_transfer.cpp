// Copies between pinned host memory and a device.
#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "kernels/gpu/kernel_factories.h"
#include "kernels/gpu/test_data_pattern.h"

namespace daisyflow::gpu {
namespace {

constexpr std::uint64_t default_bytes = std::uint64_t{256} << 20U;
constexpr std::uint64_t default_copies = 4;

class Transfer : public Kernel {
public:
    Transfer(const KernelConfig& config, Direction direction)
        : device_(config.device),
          to_device_(direction == Direction::to_device),
          bytes_(config.size != 0 ? config.size
                                  : std::min(default_bytes, device_.description().largest_buffer)),
          copies_(config.iterations != 0 ? config.iterations
                                         : default_copies * config.iteration_multiplier) {
        require_memory(device_.description(), 1, bytes_, "size");
        remote_ = device_.allocate(bytes_);
        sent_ = device_.allocate_pinned(bytes_);
        received_ = device_.allocate_pinned(bytes_);
        auto* const sent = static_cast<char*>(sent_.get());
        for (std::size_t at = 0; at < bytes_; at += sizeof(std::uint64_t)) {
            // No byte is zero, which is what a copy that did not happen leaves.
            const std::uint64_t word = scrambled(at) | 0x0101010101010101U;
            std::memcpy(sent + at, &word, std::min(sizeof word, bytes_ - at));
        }
        Region unobserved;
        run(unobserved, 1);
    }

    [[nodiscard]] KnownWork work() const override {
        const double volume = static_cast<double>(bytes_) * static_cast<double>(copies_);
        return {.other = {{"transfer_volume", volume}},
                .why_no_memory_volume = "transfer measures the link; see transfer_bandwidth",
                .working_set = bytes_};
    }

    double repeat(Region& region) override { return run(region, copies_); }

private:
    void send() { device_.upload(remote_.get(), sent_.get(), bytes_); }
    void receive() { device_.download(received_.get(), remote_.get(), bytes_); }

    // The data goes there and back through cleared buffers, and one of the two ways is timed.
    double run(Region& region, std::uint64_t copies) {
        std::memset(received_.get(), 0, bytes_);
        device_.clear(remote_.get(), bytes_);
        if (!to_device_) send();
        const double seconds =
            time_repeated(device_, region, copies, [this] { to_device_ ? send() : receive(); });
        if (to_device_) receive();
        device_.finish();

        const auto* const sent = static_cast<const char*>(sent_.get());
        const auto* const received = static_cast<const char*>(received_.get());
        if (std::memcmp(sent, received, bytes_) == 0) return seconds;
        throw WrongResult(fmt::format("byte {} changed on its way to {} and back",
                                      std::mismatch(sent, sent + bytes_, received).first - sent,
                                      device_.description().id));
    }

    Device& device_;
    bool to_device_;
    std::size_t bytes_;
    std::uint64_t copies_;
    Buffer remote_;
    Buffer sent_;
    Buffer received_;
};

}  // namespace

std::unique_ptr<Kernel> make_transfer(const KernelConfig& config, Direction direction) {
    return std::make_unique<Transfer>(config, direction);
}

}  // namespace daisyflow::gpu
