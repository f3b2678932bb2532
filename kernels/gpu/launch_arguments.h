// The arguments of the routines that each API runs on its devices. Pointers are the handles of
// device_interface.h.
#pragma once

#include <cstddef>
#include <cstdint>

namespace daisyflow::gpu {

enum class Precision { dp, sp, half };
enum class Instruction { add, fma, transcendental, mul32, mul24 };
enum class StreamOp { copy, scale, add, triad };

[[nodiscard]] constexpr std::size_t bytes_of(Precision precision) {
    if (precision == Precision::half) return 2;
    return precision == Precision::sp ? 4 : 8;
}

// Each work-item loads `chains` vectors from row (its number % seed_rows) of the seeds, and in each
// round takes every one of them through `steps_per_round` instructions:
//
//     add             x + addend      the addend is `even` and `odd` in turn, and `last` in a
//     fma             x * factor + addend                                     round's last step
//     transcendental  2^-x
//     mul32, mul24    x * y, where y is the other chain of a pair
//
// Its result is the sum of the chains' 32-bit words at the end. A transcendental chain soon stands
// still, so there the sum is taken over the ends of all rounds.
struct ArithmeticLaunch {
    static constexpr unsigned steps_per_round = 128;
    static constexpr unsigned seed_rows = 7;
    static constexpr unsigned gpu_chains = 8;
    // Half precision alternates between two pipes, and 8 chains leave an H100's 7% idle.
    static constexpr unsigned gpu_half_chains = 16;

    Instruction instruction;
    Precision precision;  // sp for integers
    unsigned chains;
    unsigned vector_bytes;
    unsigned groups;
    unsigned group_size;
    unsigned rounds;
    float factor, even, odd, last;
    void* seeds;
    void* results;  // 32 bits for each work-item
    void* clocks;  // for each group, 64 bits of cycles and 64 of ns; untouched if there is no clock
};

// With b[i] = pattern(2i) and c[i] = pattern(2i + 1), of test_data_pattern.h.
struct StreamLaunch {
    enum class Phase {
        fill,   // b and c; and a with zeros
        sweep,  // a = b, scalar * b, b + c, or b + scalar * c
        check   // every element of a, which it leaves zero
    };
    static constexpr unsigned scalar = 3;

    // Each array is a whole number of these, so that no launch shape needs a bounds check.
    static constexpr std::size_t block_bytes = std::size_t{64} * 1024;

    StreamOp op;
    Precision precision;
    std::size_t bytes;  // of each array
    void* a;
    void* b;
    void* c;           // the same as b where the operation has no third array
    void* mismatches;  // a Mismatches

    // Of a sweep: 8, 16 or, on a CPU, 64 bytes of each array for a work-item.
    unsigned item_bytes;
    unsigned group_size;
};

// What a check on the device found.
struct Mismatches {
    std::uint32_t count = 0;
    std::uint32_t unused = 0;
    std::uint64_t element = 0;  // one of the wrong ones
};

}  // namespace daisyflow::gpu
