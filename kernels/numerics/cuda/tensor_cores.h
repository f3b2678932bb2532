// The tensor-core instructions, each as a kernel that runs it once for every inner product.
//
// Every row of A is a, every column of B is b and every element of C is c, so every element of D
// is the answer. Which one is returned changes from one inner product to the next.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "kernels/numerics/matrix_unit_interface.h"

namespace daisyflow::numerics::cuda {

// Encoded numbers. Those of inner product i start at a[i * length], b[i * length] and c[i], and
// the result replaces c[i].
using Entry = void (*)(const void* a, const void* b, void* c);

struct TensorInstruction {
    const char* name;
    Shape shape;
    int since;  // compute capability, as 89 for 8.9
    int until;
    int threads;
    Entry entry;  // null if the toolkit is too old for it
};

inline constexpr int any_later = 9999;

[[nodiscard]] std::vector<TensorInstruction> wmma_instructions();
[[nodiscard]] std::vector<TensorInstruction> mma_instructions();
[[nodiscard]] std::vector<TensorInstruction> wgmma_instructions();

struct Gpu {
    int index = 0;
    std::string name;
    int capability = 0;
};

// This and the rest throw std::runtime_error if the driver fails.
[[nodiscard]] Gpu describe_gpu(int index);

// Whether this build has code for the GPU with the instruction in it.
[[nodiscard]] bool is_built(const Gpu& gpu, const TensorInstruction& instruction);

using Bytes = std::vector<unsigned char>;
void launch(const Gpu& gpu, const TensorInstruction& instruction, const Bytes& a, const Bytes& b,
            Bytes& c);

}  // namespace daisyflow::numerics::cuda
