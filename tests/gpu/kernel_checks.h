// What must hold of the kernels on any device, through either API.
#pragma once

#include "kernels/gpu/kernel_factories.h"

namespace daisyflow::test {

// Flips the lowest bit of one byte in a device's buffer.
void flip_bit(gpu::Device& device, void* buffer, std::size_t byte);

// Each runs the kernel in all its forms, and then shows that its self-check catches faults.
void check_arithmetic(gpu::Device& real);
void check_stream(gpu::Device& real);
void check_transfer(gpu::Device& real);

}  // namespace daisyflow::test
