#include "metrics/likwid/group_formula.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>

namespace daisyflow {
namespace {

// An error becomes NaN, which propagates to the result.
class Parser {
public:
    using Names = std::function<std::optional<double>(std::string_view)>;

    Parser(std::string_view text, const Names& names) : rest_(text), names_(names) {}

    double whole() {
        const double value = sum();
        return rest_.empty() ? value : NAN;
    }

private:
    bool take(char sign) {
        rest_.remove_prefix(std::min(rest_.size(), rest_.find_first_not_of(" \t")));
        if (!rest_.starts_with(sign)) return false;
        rest_.remove_prefix(1);
        return true;
    }

    double sum() {
        for (double value = product();;) {
            if (take('+')) {
                value += product();
            } else if (take('-')) {
                value -= product();
            } else {
                return value;
            }
        }
    }

    double product() {
        for (double value = atom();;) {
            if (take('*')) {
                value *= atom();
            } else if (take('/')) {
                value /= atom();
            } else {
                return value;
            }
        }
    }

    double atom() {
        if (take('(')) {
            const double value = sum();
            return take(')') ? value : NAN;
        }
        if (!rest_.empty() && std::isdigit(static_cast<unsigned char>(rest_[0])) != 0) {
            double number = NAN;
            rest_.remove_prefix(std::from_chars(rest_.begin(), rest_.end(), number).ptr -
                                rest_.begin());
            return number;
        }
        const std::string_view name = rest_.substr(0, rest_.find_first_of("+-*/() \t"));
        rest_.remove_prefix(name.size());
        return names_(name).value_or(NAN);
    }

    std::string_view rest_;
    const Names& names_;
};

}  // namespace

std::optional<double> evaluate_formula(std::string_view formula, const Parser::Names& value_of) {
    const double value = Parser(formula, value_of).whole();
    return std::isfinite(value) ? std::optional(value) : std::nullopt;
}

}  // namespace daisyflow
