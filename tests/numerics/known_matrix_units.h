// Models of real units, and recordings made from a model.
#pragma once

#include <fmt/core.h>

#include <string>

#include "kernels/numerics/matrix_unit_model.h"
#include "kernels/numerics/random_inner_products.h"

namespace daisyflow::numerics {

// As NVIDIA's tensor cores compute with binary32 output.
inline Model truncating(const Format& input, int length, int width, int extra_bits) {
    return {.shape = {&input, &fp32, length},
            .block_width = width,
            .extra_bits = extra_bits,
            .rounding = Rounding::toward_zero,
            .dropped_bits = extra_bits < 0 ? -extra_bits : 0,
            .has_negative_zero = false};
}

inline Model flushing(Model model) {
    model.subnormal_inputs = model.subnormal_accumulator = model.subnormal_outputs = false;
    return model;
}

// Hopper's mma on an 8-bit format: every other pair, then the rest, then c.
inline Model interleaved(const Format& input) {
    Model model = truncating(input, 32, 16, 2);
    for (const int start : {0, 2}) {
        for (int at = start; at < 32; at += 4) model.order.insert(model.order.end(), {at, at + 1});
    }
    model.accumulator_last = true;
    model.has_negative_zero = true;
    return model;
}

inline std::string recording_of(const Model& model, std::size_t lines) {
    const Format& stored = model.shape.input == &fp64 ? fp64 : fp32;
    const auto hex = [&](double x) {
        return fmt::format("{:0{}x}", stored.encode(x), 2 * stored.bytes());
    };
    Random rng(5);
    std::string text;
    for (const Operands& operands : random_products(model.shape, lines, rng)) {
        for (const double a : operands.a) text += hex(a) + " ";
        for (const double b : operands.b) text += hex(b) + " ";
        text += hex(operands.c) + " " + hex(model.evaluate(operands)) + "\n";
    }
    return text;
}

}  // namespace daisyflow::numerics
