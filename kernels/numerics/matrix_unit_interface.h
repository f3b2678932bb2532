// All that the probes know of a matrix unit: it computes d = a·b + c with one instruction.
#pragma once

#include <cmath>
#include <vector>

#include "kernels/numerics/float_formats.h"

namespace daisyflow::numerics {

struct Shape {
    const Format* input = &fp16;   // of a and b
    const Format* output = &fp32;  // of c and d
    int length = 0;                // of a and b
};

struct Operands {
    std::vector<double> a;
    std::vector<double> b;
    double c = 0;
};

struct Observation {
    Operands operands;
    double d = 0;
};

class Unit {
public:
    explicit Unit(const Shape& shape) : shape_(shape) {}
    Unit(const Unit&) = delete;
    Unit& operator=(const Unit&) = delete;
    virtual ~Unit() = default;

    [[nodiscard]] const Shape& shape() const { return shape_; }

    // Many at once, because a GPU's round trip costs more than the arithmetic.
    [[nodiscard]] virtual std::vector<double> compute(const std::vector<Operands>& batch) = 0;

private:
    Shape shape_;
};

// Compares bit for bit, except that all NaNs are equal.
[[nodiscard]] inline bool identical(double x, double y) {
    return std::isnan(x) ? std::isnan(y) : x == y && std::signbit(x) == std::signbit(y);
}

}  // namespace daisyflow::numerics
