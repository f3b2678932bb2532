// The formats and the model, against arithmetic that is known from elsewhere.
#include <algorithm>
#include <bit>
#include <cfenv>
#include <set>

#include "tests/numerics/known_matrix_units.h"
#include "tests/support/scratch.h"

namespace daisyflow::numerics {
namespace {

// In the processor's own arithmetic, under whatever rounding is set.
template <typename Number>
double fused_in_turn(const Operands& operands) {
    volatile auto sum = static_cast<Number>(operands.c);
    for (std::size_t i = 0; i < operands.a.size(); ++i)
        sum = std::fma(static_cast<Number>(operands.a[i]), static_cast<Number>(operands.b[i]), sum);
    return sum;
}

}  // namespace

TEST_CASE("number formats have their published limits and encodings") {
    CHECK(fp16.largest() == 65504);
    CHECK(e4m3.largest() == 448);
    CHECK(e5m2.largest() == 57344);
    CHECK(fp16.decode(1) == 0x1p-24);
    CHECK(e4m3.decode(0x81) == -0x1p-9);
    CHECK(std::isnan(e4m3.decode(0x7f)));
    CHECK(e5m2.decode(0x7c) == INFINITY);
    CHECK(bf16.encode(-1.5) == 0xbfc0);
    CHECK(tf32.encode(1 + 0x1p-10) == std::bit_cast<std::uint32_t>(1 + 0x1p-10F));
    CHECK(fp64.encode(0x1.8p-1070) == std::bit_cast<std::uint64_t>(0x1.8p-1070));
    CHECK_FALSE(e4m3.holds(480));
    CHECK_FALSE(e4m3.holds(INFINITY));
    CHECK_FALSE(fp16.holds(0x1.8p-24));
    for (const Format* format : {&fp16, &bf16, &e4m3, &e5m2}) {
        int wrong = 0;
        for (std::uint64_t bits = 0; bits >> 8 * format->bytes() == 0; ++bits) {
            const double value = format->decode(bits);
            if (!std::isnan(value) && (!format->holds(value) || format->encode(value) != bits))
                ++wrong;
        }
        CHECK(wrong == 0);
    }
}

TEST_CASE("the model of width 1 with exact sums is IEEE 754's fused multiply-add") {
    for (const auto& [rounding, mode] : {std::pair{Rounding::nearest_even, FE_TONEAREST},
                                         {Rounding::toward_zero, FE_TOWARDZERO},
                                         {Rounding::down, FE_DOWNWARD},
                                         {Rounding::up, FE_UPWARD}}) {
        for (const Format* format : {&fp32, &fp64}) {
            const Model model{
                .shape = {format, format, 3}, .rounding = rounding, .saturates = true};
            Random rng(1);
            int wrong = 0;
            for (const Operands& operands : random_products(model.shape, 5000, rng)) {
                std::fesetround(mode);
                const volatile double expected = format == &fp32 ? fused_in_turn<float>(operands)
                                                                 : fused_in_turn<double>(operands);
                std::fesetround(FE_TONEAREST);
                if (!identical(model.evaluate(operands), expected)) ++wrong;
            }
            CHECK(wrong == 0);
        }
    }
}

TEST_CASE("each parameter of the model does to a small sum what it says") {
    const Operands quarters{
        {0x1p-12, 0x1p-12, 0x1p-12, 0x1p-12}, {0x1p-13, 0x1p-13, 0x1p-13, 0x1p-13}, 1};
    CHECK(truncating(fp16, 4, 4, 2).evaluate(quarters) == 1 + 0x1p-23);
    CHECK(truncating(fp16, 4, 4, 1).evaluate(quarters) == 1);
    CHECK(truncating(fp16, 4, 2, 2).evaluate(quarters) == 1);

    // A tie, and far below it a term that only a sticky bit remembers.
    const Operands tie{{0x1p-12, 0x1p-20}, {0x1p-12, 0x1p-20}, 1};
    Model model = truncating(fp16, 2, 2, 2);
    model.rounding = Rounding::nearest_even;
    CHECK(model.evaluate(tie) == 1);
    model.alignment = Rounding::sticky;
    CHECK(model.evaluate(tie) == 1 + 0x1p-23);

    const Operands cancelling{{-1, 0x1p-20}, {1, 0x1p-20}, 1};
    model = truncating(fp16, 2, 2, 2);
    CHECK(model.evaluate(cancelling) == 0);
    model.normalisation = Normalisation::per_addition;
    CHECK(model.evaluate(cancelling) == 0x1p-40);

    const Model exact{.shape = {&fp64, &fp64, 3}, .block_width = 3};
    CHECK(exact.evaluate({{0x1p900, -0x1p-500, -0x1p900}, {0x1p900, 0x1p-500, 0x1p900}, 0}) ==
          -0x1p-1000);
    CHECK(flushing(truncating(fp16, 1, 1, 0)).evaluate({{0x1p-15}, {4}, 0}) == 0);
}

TEST_CASE("the random products have wide exponents, cancellation and subnormals") {
    for (const Format* input : formats) {
        const Format& output = input == &fp64 ? fp64 : fp32;
        Random rng(1);
        std::set<int> exponents;
        int unheld = 0;
        int subnormal = 0;
        int cancelled = 0;
        int spread = 0;
        const int count = 3000;
        const Model exact{.shape = {input, &output, 8}, .block_width = 8};
        for (const Operands& operands : random_products(exact.shape, count, rng)) {
            double largest = 0;
            double least = INFINITY;
            for (int i = 0; i < 8; ++i) {
                const double product = std::abs(operands.a[i] * operands.b[i]);
                if (!input->holds(operands.a[i]) || !input->holds(operands.b[i])) ++unheld;
                if (product == 0 || !std::isfinite(product)) continue;
                exponents.insert(std::ilogb(operands.a[i]));
                largest = std::max(largest, product);
                least = std::min(least, product);
            }
            if (!output.holds(operands.c)) ++unheld;
            if (std::ranges::any_of(operands.a, [&](double a) { return input->is_subnormal(a); }))
                ++subnormal;
            if (std::abs(exact.evaluate(operands)) < largest / 1024) ++cancelled;
            if (least < largest / 0x1p20) ++spread;
        }
        CAPTURE(input->name);
        CHECK(unheld == 0);
        CHECK(exponents.size() >
              0.95 * (input->max_exponent() - input->min_exponent() + input->fraction_bits));
        CHECK(subnormal > count / 20);
        CHECK(cancelled > count / 10);
        CHECK(spread > count / 50);
    }
}

}  // namespace daisyflow::numerics
