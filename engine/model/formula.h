// The arithmetic of `derive`: numbers, names, + - * /, ^ or ** for a power, parentheses and a few
// functions.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"

namespace daisyflow {

class FormulaError : public InputError {
public:
    FormulaError(std::size_t place, const std::string& message)
        : InputError(message), offset(place) {}
    std::size_t offset;  // in the formula's text
};

class Formula {
public:
    // Throws FormulaError.
    explicit Formula(std::string_view text);

    struct Name {
        std::string text;
        std::size_t offset = 0;  // of its first use
    };
    [[nodiscard]] const std::vector<Name>& names() const { return names_; }

    // `values` has one for each of names(). The result is NaN if any step is not finite.
    [[nodiscard]] double evaluate(const std::vector<double>& values) const;

    // Whether it has a constant of at least `factor`, or of at most its inverse.
    [[nodiscard]] bool has_factor(double factor) const;

    // The same for formulas that differ only in spaces, spare parentheses or numbers' spellings.
    [[nodiscard]] std::string normalised() const;

private:
    class Parser;

    struct Step {
        enum class Kind { number, name, operation };
        Kind kind = Kind::number;
        double number = 0;
        std::size_t index = 0;  // of the name or the operation
    };

    std::vector<Step> steps_;  // in postfix order
    std::vector<Name> names_;
};

}  // namespace daisyflow
