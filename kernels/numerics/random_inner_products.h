// Seeded inner products that are hard on a unit: exponents from all over the formats' ranges,
// cancellation, ties, subnormals, underflow and overflow, and a few infinities and NaNs.
//
// Fingerprints are made from the results for these, so a change here changes every fingerprint.
#pragma once

#include <cstdint>
#include <random>
#include <vector>

#include "kernels/numerics/matrix_unit_interface.h"

namespace daisyflow::numerics {

// The same on every machine, which the standard library's distributions are not.
class Random {
public:
    explicit Random(std::uint64_t seed) : engine_(seed) {}

    [[nodiscard]] std::uint64_t bits() { return engine_(); }

    // Both ends included.
    [[nodiscard]] int between(int low, int high) {
        return low + static_cast<int>((bits() >> 32) * (high - low + 1) >> 32);
    }
    [[nodiscard]] bool one_in(int count) { return between(1, count) == 1; }
    [[nodiscard]] double sign() { return one_in(2) ? -1 : 1; }

private:
    std::mt19937_64 engine_;
};

[[nodiscard]] std::vector<Operands> random_products(const Shape& shape, std::size_t count,
                                                    Random& rng);

}  // namespace daisyflow::numerics
