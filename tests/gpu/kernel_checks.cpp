#include "tests/gpu/kernel_checks.h"

#include "base/named_values.h"
#include "kernels/gpu/arithmetic_expected_results.h"
#include "tests/support/scratch.h"

namespace daisyflow::test {
namespace {

using namespace gpu;
using Phase = StreamLaunch::Phase;

// A real device that counts its work, and can be told to go wrong.
class FaultyDevice : public Device, public Region {
public:
    enum class Fault { none, skips_work, stops_early, flips_a_bit };

    explicit FaultyDevice(Device& real) : described(real.description()), real_(real) {}

    [[nodiscard]] const Description& description() const override { return described; }
    Buffer allocate(std::size_t bytes) override { return real_.allocate(bytes); }
    Buffer allocate_pinned(std::size_t bytes) override { return real_.allocate_pinned(bytes); }
    void clear(void* buffer, std::size_t bytes) override { real_.clear(buffer, count(bytes)); }
    void finish() override { real_.finish(); }

    void upload(void* buffer, const void* host, std::size_t bytes) override {
        real_.upload(buffer, host, count(is(Fault::stops_early) ? bytes - 1 : bytes));
        if (is(Fault::flips_a_bit)) flip_bit(real_, buffer, bytes / 2);
    }
    void download(void* host, void* buffer, std::size_t bytes) override {
        if (is(Fault::flips_a_bit)) flip_bit(real_, buffer, bytes / 2);
        real_.download(host, buffer, count(is(Fault::stops_early) ? bytes - 1 : bytes));
    }

    void launch(const ArithmeticLaunch& launch) override {
        ArithmeticLaunch changed = launch;
        if (is(Fault::stops_early)) --changed.rounds;
        if (is(Fault::skips_work)) changed.groups = 1;
        real_.launch(count(changed));
        // Of the last work-item, and above what a transcendental function may be off.
        const std::size_t items = std::size_t{launch.groups} * launch.group_size;
        const bool is_exact = launch.instruction != Instruction::transcendental;
        if (is(Fault::flips_a_bit)) flip_bit(real_, launch.results, 4 * items - (is_exact ? 4 : 1));
    }
    void launch(const StreamLaunch& launch, Phase phase) override {
        StreamLaunch changed = launch;
        if (is(Fault::stops_early)) changed.bytes -= StreamLaunch::block_bytes;
        if (is(Fault::skips_work)) changed.a = spare(launch.bytes);
        real_.launch(count(changed), phase);
        if (is(Fault::flips_a_bit)) flip_bit(real_, launch.a, 1000 * bytes_of(launch.precision));
    }

    double time(const std::function<void()>& queue_work) override { return real_.time(queue_work); }
    void enter() override { is_inside_ = true; }
    void leave() override { is_inside_ = false; }

    Description described;
    Fault fault = Fault::none;
    int commands_in_region = 0;

private:
    [[nodiscard]] bool is(Fault which) const { return is_inside_ && fault == which; }
    template <typename Value>
    Value count(Value value) {
        commands_in_region += is_inside_ ? 1 : 0;
        return value;
    }
    void* spare(std::size_t bytes) {
        if (!spare_) spare_ = real_.allocate(bytes);
        return spare_.get();
    }

    Device& real_;
    Buffer spare_;
    bool is_inside_ = false;
};

using Fault = FaultyDevice::Fault;

// A good repetition comes before each fault, so that stale results would pass if they could.
void check_faults(FaultyDevice& device, Kernel& kernel, int commands,
                  const std::vector<Fault>& mismatches) {
    for (const Fault fault : mismatches) {
        CAPTURE(static_cast<int>(fault));
        device.commands_in_region = 0;
        CHECK(kernel.repeat(device) > 0);
        CHECK(device.commands_in_region == commands);
        device.fault = fault;
        CHECK_THROWS_AS(static_cast<void>(kernel.repeat(device)), WrongResult);
        device.fault = Fault::none;
    }
}

const std::vector<Fault> all_faults{Fault::skips_work, Fault::stops_early, Fault::flips_a_bit};

}  // namespace

void flip_bit(Device& device, void* buffer, std::size_t byte) {
    std::vector<unsigned char> bytes(byte + 1);
    device.download(bytes.data(), buffer, bytes.size());
    device.finish();
    bytes.back() ^= 1U;
    device.upload(buffer, bytes.data(), bytes.size());
    device.finish();
}

void check_arithmetic(Device& real) {
    FaultyDevice device(real);
    for (const auto instruction :
         {Instruction::add, Instruction::transcendental, Instruction::mul32, Instruction::mul24}) {
        CAPTURE(static_cast<int>(instruction));
        const auto kernel = make_instruction_throughput({device, 3}, instruction, Precision::sp);
        check_faults(device, *kernel, 1, all_faults);
        const KnownWork work = kernel->work();
        CHECK(work.flop_sp.value_or(0) ==
              (instruction == Instruction::add ? *lookup(work.other, "operations") : 0));
    }

    // With one compute unit, the most rounds of a launch and one more are soon done.
    device.described.compute_units = 1;
    for (const auto precision : {Precision::dp, Precision::sp, Precision::half}) {
        CAPTURE(static_cast<int>(precision));
        if (precision == Precision::dp && !device.described.has_fp64) continue;
        if (precision == Precision::half && !device.described.has_fp16) continue;
        const auto kernel = make_peak_flops({device, most_rounds + 1}, precision);
        check_faults(device, *kernel, 2, {Fault::stops_early});
        const KnownWork work = kernel->work();
        const double* half = lookup(work.other, "flop_fp16");
        const double flop =
            precision == Precision::half
                ? *half
                : (precision == Precision::dp ? work.flop_dp : work.flop_sp).value();
        CHECK(flop == 2 * *lookup(work.other, "operations"));
        CHECK_FALSE(work.memory_volume);
    }

    device.described.has_fp64 = device.described.has_fp16 = false;
    CHECK_THROWS_AS(static_cast<void>(make_peak_flops({device}, Precision::dp)), Unsupported);
    CHECK_THROWS_AS(static_cast<void>(make_peak_flops({device}, Precision::half)), Unsupported);
    CHECK_THROWS_WITH(
        static_cast<void>(make_instruction_throughput({device}, Instruction::mul32, Precision::dp)),
        "only add and fma have a choice of 'precision'; remove it");
}

void check_stream(Device& real) {
    constexpr std::uint64_t size = 12 * StreamLaunch::block_bytes;
    for (const auto op : {StreamOp::copy, StreamOp::scale, StreamOp::add, StreamOp::triad}) {
        CAPTURE(static_cast<int>(op));
        FaultyDevice device(real);
        const auto kernel = make_stream({device, 3, size + 1000}, op);
        check_faults(device, *kernel, 3, all_faults);
        CHECK(kernel->work().working_set == size);
        CHECK_FALSE(kernel->work().memory_volume);
        CHECK_HAS(kernel->work().why_no_memory_volume, "raise 'size'");
    }

    FaultyDevice device(real);
    device.described.cache = size / 8;
    const auto triad = make_stream({device, 3, size}, StreamOp::triad);
    CHECK(triad->work().memory_volume == 3 * size);
    CHECK(triad->work().flop_dp.value_or(0) == (device.described.has_fp64 ? 3 * size / 24 * 2 : 0));
    device.fault = Fault::flips_a_bit;
    CHECK_THROWS_WITH(static_cast<void>(triad->repeat(device)),
                      doctest::Contains("element 1000 of the result is wrong"));
    CHECK_THROWS_WITH(static_cast<void>(make_stream({device, 1, 1000}, StreamOp::triad)),
                      doctest::Contains("'size' must be at least 196608 bytes"));
    CHECK_THROWS_AS(
        static_cast<void>(make_stream({device, 1, 2 * device.described.memory}, StreamOp::triad)),
        Unsupported);

    device.fault = Fault::none;
    for (const char* shape : {"512x8B", "1024x16B", "256x16B"}) {
        if (device.described.is_cpu() || device.described.largest_group < 1024) break;
        const auto given =
            make_stream({.device = device, .size = size, .launch_shape = shape}, StreamOp::triad);
        CHECK(given->launch_shape() == shape);
    }

    // Every CUDA device has double precision.
    if (!device.described.id.starts_with("opencl")) return;
    device.described.has_fp64 = false;
    const auto single = make_stream({device, 3, size}, StreamOp::triad);
    check_faults(device, *single, 3, {Fault::flips_a_bit});
    CHECK(single->work().flop_sp == 3 * size / 12 * 2);
}

void check_transfer(Device& real) {
    for (const auto direction : {Direction::to_device, Direction::to_host}) {
        CAPTURE(static_cast<int>(direction));
        FaultyDevice device(real);
        const auto kernel = make_transfer({device, 3, 1'000'003}, direction);
        check_faults(device, *kernel, 3, {Fault::stops_early, Fault::flips_a_bit});
        CHECK(kernel->work().other == Figures{{"transfer_volume", 3'000'009}});
    }
}

}  // namespace daisyflow::test
