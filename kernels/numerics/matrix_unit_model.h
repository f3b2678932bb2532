// A matrix unit in software. The products are taken in blocks. A block and the sum so far are
// aligned to their largest exponent, which drops low bits, and are added; the result is rounded
// to the output format and enters the next block.
//
// The first value of each enumeration is the simplest, and is preferred where several fit.
#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "kernels/numerics/exact_arithmetic.h"
#include "kernels/numerics/matrix_unit_interface.h"

namespace daisyflow::numerics {

enum class Normalisation {
    per_block,
    per_addition,  // one product after the other; the extra bits last until the block ends
    pairwise,      // a tree of rounded additions over the block, then one to the sum so far
};

// What a product is aligned by.
enum class ProductExponent {
    factors,             // the sum of theirs as stored: 1.5 × 1.5 is 2.25 × 2^0
    normalised_factors,  // the same after subnormal factors are normalised
    normalised,          // its leading bit
};

struct Model {
    Shape shape;
    int block_width = 1;

    // Fraction bits that alignment keeps beyond binary32's 23 (binary64's 52 for that output).
    // None: the block's sum is exact.
    std::optional<int> extra_bits;
    Rounding alignment = Rounding::toward_zero;
    Rounding rounding = Rounding::nearest_even;  // of a block's result
    int dropped_bits = 0;                        // of the output's fraction, which then stay 0
    Normalisation normalisation = Normalisation::per_block;

    std::vector<int> order;         // in which the positions are taken; empty: as they stand
    bool accumulator_last = false;  // c is added after all blocks, as by IEEE 754

    std::optional<Rounding> product_rounding;  // to the output format; none: exact
    ProductExponent product_exponent = ProductExponent::factors;

    // False: flushed to zero.
    bool subnormal_inputs = true;
    bool subnormal_accumulator = true;
    bool subnormal_outputs = true;

    std::optional<int> least_exponent;  // that a block is ever aligned to
    bool saturates = false;  // overflow gives the largest number if rounding points back to it
    bool has_negative_zero = true;

    [[nodiscard]] int result_bits() const { return shape.output->fraction_bits - dropped_bits; }
    [[nodiscard]] int position(int step) const { return order.empty() ? step : order[step]; }

    [[nodiscard]] double evaluate(const Operands& operands) const;
};

// The fraction bits that `extra_bits` counts from.
[[nodiscard]] int base_bits(const Shape& shape);

class ModelUnit : public Unit {
public:
    explicit ModelUnit(Model model) : Unit(model.shape), model_(std::move(model)) {}

    [[nodiscard]] std::vector<double> compute(const std::vector<Operands>& batch) override;

private:
    Model model_;
};

}  // namespace daisyflow::numerics
