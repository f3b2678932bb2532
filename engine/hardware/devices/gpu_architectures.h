// What one compute unit of a GPU does in a clock. No API reports it; it follows from the design.
#pragma once

#include <string>

#include "kernels/gpu/device_description.h"

namespace daisyflow {

// Results of one compute unit in one clock, where a multiply-add is one. 0 means: not stated.
struct Architecture {
    std::string name;
    double lanes = 0;  // single-precision adds or multiply-adds
    double fma_dp = 0;
    double add_dp = 0;
    double fma_fp16 = 0;
    double transcendental = 0;
    double mul32 = 0;
    double mul24 = 0;

    // On the matrix units, for dense operands and an accumulator of at least 32 bits. bfloat16
    // runs at the rate of half precision, and TF32 at half of that.
    double tensor_fp16 = 0;
    double tensor_dp = 0;

    bool is_guess = false;
};

// For an unknown device this guesses the lanes from the vendor, and states nothing else.
[[nodiscard]] Architecture gpu_architecture(const gpu::Description& device);

}  // namespace daisyflow
