// The registers of mma and wgmma. For every input format but fp64 a row of A, or a column of B,
// is eight 32-bit words, of which a thread holds the words lane % 4 and lane % 4 + 4.
#pragma once

#include <cstdint>

namespace daisyflow::numerics::cuda {

struct Factors {
    std::uint32_t low;
    std::uint32_t high;

    __device__ explicit Factors(const void* all) {
        const auto* words = static_cast<const std::uint32_t*>(all) + 8 * blockIdx.x;
        low = words[threadIdx.x % 4];
        high = words[threadIdx.x % 4 + 4];
    }
};

// A thread's four elements of C and D: four words of fp32, or two words of two fp16 each.
template <typename Element>
struct Accumulators {
    static constexpr bool is_half = sizeof(Element) == 2;
    std::uint32_t words[4];

    __device__ explicit Accumulators(const void* all) {
        const std::uint32_t c = static_cast<const Element*>(all)[blockIdx.x];
        for (std::uint32_t& word : words) word = is_half ? c | c << 16 : c;
    }

    __device__ void store(void* all) const {
        const unsigned which = blockIdx.x / blockDim.x % 4;
        const std::uint32_t d = is_half ? words[which / 2] >> 16 * (which % 2) : words[which];
        __syncthreads();
        if (threadIdx.x == blockIdx.x % blockDim.x)
            static_cast<Element*>(all)[blockIdx.x] = static_cast<Element>(d);
    }
};

}  // namespace daisyflow::numerics::cuda

// The accumulators as the operands %0 to %3 of an asm statement, and their names in it.
#define ACCUMULATOR_OPERANDS(d) \
    "+r"(d.words[0]), "+r"(d.words[1]), "+r"(d.words[2]), "+r"(d.words[3])
#define REGISTERS_f32 "{%0, %1, %2, %3}"
#define REGISTERS_f16 "{%0, %1}"
#define ELEMENT_f32 std::uint32_t
#define ELEMENT_f16 std::uint16_t
