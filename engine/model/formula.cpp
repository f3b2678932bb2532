#include "model/formula.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "base/spelling_suggestion.h"
#include "base/text.h"
#include "model/metric_catalogue.h"

namespace daisyflow {
namespace {

constexpr std::size_t longest_formula = 1000;
constexpr int deepest_formula = 32;

struct FormulaOperation {
    std::string_view name;
    bool is_binary;
    double (*apply)(double, double);
};

// The functions come after the operators.
constexpr std::size_t operator_count = 6;
constexpr std::array<FormulaOperation, 16> formula_operations{{
    {"+", true, [](double a, double b) { return a + b; }},
    {"-", true, [](double a, double b) { return a - b; }},
    {"*", true, [](double a, double b) { return a * b; }},
    {"/", true, [](double a, double b) { return a / b; }},
    {"^", true, [](double a, double b) { return std::pow(a, b); }},
    {"unary -", false, [](double a, double) { return -a; }},
    {"abs", false, [](double a, double) { return std::abs(a); }},
    {"ceil", false, [](double a, double) { return std::ceil(a); }},
    {"exp", false, [](double a, double) { return std::exp(a); }},
    {"floor", false, [](double a, double) { return std::floor(a); }},
    {"ln", false, [](double a, double) { return std::log(a); }},
    {"log2", false, [](double a, double) { return std::log2(a); }},
    {"log10", false, [](double a, double) { return std::log10(a); }},
    {"max", true, [](double a, double b) { return std::max(a, b); }},
    {"min", true, [](double a, double b) { return std::min(a, b); }},
    {"sqrt", false, [](double a, double) { return std::sqrt(a); }},
}};

std::size_t operation_index(std::string_view name) {
    return static_cast<std::size_t>(
        std::ranges::find(formula_operations, name, &FormulaOperation::name) -
        formula_operations.begin());
}

}  // namespace

class Formula::Parser {
public:
    Parser(std::string_view text, Formula& formula) : text_(text), formula_(formula) {}

    void read_all() {
        read_sum();
        if (at_ < text_.size()) fail_at_next("an operator such as * or /");
    }

private:
    void skip_spaces() { at_ = std::min(text_.size(), text_.find_first_not_of(" \t\r\n", at_)); }

    bool take(std::string_view token) {
        skip_spaces();
        if (!text_.substr(at_).starts_with(token)) return false;
        at_ += token.size();
        return true;
    }

    [[noreturn]] void fail_at_next(std::string_view wanted) const {
        if (at_ == text_.size()) {
            throw FormulaError(at_ - std::min<std::size_t>(at_, 1),
                               fmt::format("the formula ends too early; add {}", wanted));
        }
        throw FormulaError(at_, fmt::format("the formula needs {} before '{}'", wanted,
                                            printable(shortened(text_.substr(at_), 20))));
    }

    // A power of two numbers, as in 2^30, becomes one number, which has_factor() can then see.
    void add_operation(std::string_view name) {
        auto& steps = formula_.steps_;
        if (name == "^" && steps.back().kind == Step::Kind::number &&
            steps[steps.size() - 2].kind == Step::Kind::number) {
            const double exponent = steps.back().number;
            steps.pop_back();
            steps.back().number = std::pow(steps.back().number, exponent);
            return;
        }
        steps.push_back({.kind = Step::Kind::operation, .index = operation_index(name)});
    }

    void read_sum() {
        read_product();
        while (take("+") || take("-")) {
            const std::string_view sign = text_.substr(at_ - 1, 1);
            read_product();
            add_operation(sign);
        }
    }

    void read_product() {
        read_power();
        while (take("*") || take("/")) {
            const std::string_view sign = text_.substr(at_ - 1, 1);
            read_power();
            add_operation(sign);
        }
    }

    // As in mathematics, -2^2 is -4 and 2^3^2 is 512.
    void read_power() {
        if (++depth_ > deepest_formula) {
            throw FormulaError(at_, fmt::format("the formula passes the limit of {} levels; derive "
                                                "a part of it as a figure of its own",
                                                deepest_formula));
        }
        if (take("-")) {
            read_power();
            add_operation("unary -");
        } else {
            read_operand();
            if (take("^") || take("**")) {
                read_power();
                add_operation("^");
            }
        }
        --depth_;
    }

    void read_operand() {
        if (take("(")) {
            read_sum();
            if (!take(")")) fail_at_next("an operator or ')'");
        } else if (take("$")) {
            throw FormulaError(at_ - 1, "a formula names a parameter without '$'; remove it");
        } else if (text_.find_first_of("0123456789.", at_) == at_) {
            read_number();
        } else {
            read_name();
        }
    }

    void read_number() {
        double number = 0;
        const auto [end, error] =
            std::from_chars(text_.data() + at_, text_.data() + text_.size(), number);
        if (error != std::errc())
            throw FormulaError(at_, "this is no number, or out of range; write one like 2.5e6");
        at_ = static_cast<std::size_t>(end - text_.data());
        formula_.steps_.push_back({.number = number});
    }

    void read_name() {
        constexpr std::string_view letters =
            "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.";
        const std::size_t start = at_;
        take(cuda_prefix);
        at_ = std::min(text_.size(), text_.find_first_not_of(letters, at_));
        if (at_ == start) fail_at_next("a number or a name");
        const std::string name(text_.substr(start, at_ - start));
        if (take("(")) return read_call(name, start);
        auto& names = formula_.names_;
        const auto index =
            static_cast<std::size_t>(std::ranges::find(names, name, &Name::text) - names.begin());
        if (index == names.size()) names.push_back({name, start});
        formula_.steps_.push_back({.kind = Step::Kind::name, .index = index});
    }

    void read_call(const std::string& name, std::size_t start) {
        const std::size_t index = operation_index(name);
        if (index == formula_operations.size()) {
            Strings known;
            for (std::size_t i = operator_count; i < formula_operations.size(); ++i)
                known.emplace_back(formula_operations.at(i).name);
            throw FormulaError(start, fmt::format("unknown function '{}'; {}", name,
                                                  name == "log" ? "write ln, log2 or log10"
                                                                : suggestion(name, known)));
        }
        read_sum();
        if (formula_operations.at(index).is_binary) {
            if (!take(",")) fail_at_next("',' and a second value");
            do {
                read_sum();
                add_operation(name);
            } while (take(","));
        } else {
            add_operation(name);
        }
        if (!take(")")) fail_at_next("an operator or ')'");
    }

    std::string_view text_;
    Formula& formula_;
    std::size_t at_ = 0;
    int depth_ = 0;
};

Formula::Formula(std::string_view text) {
    if (text.size() > longest_formula) {
        throw FormulaError(0, fmt::format("the formula passes the limit of {} characters; derive a "
                                          "part of it as a figure of its own",
                                          longest_formula));
    }
    Parser(text, *this).read_all();
}

double Formula::evaluate(const std::vector<double>& values) const {
    std::vector<double> stack;
    for (const Step& step : steps_) {
        if (step.kind != Step::Kind::operation) {
            stack.push_back(step.kind == Step::Kind::name ? values.at(step.index) : step.number);
        } else {
            const FormulaOperation& operation = formula_operations.at(step.index);
            const double last = stack.back();
            if (operation.is_binary) stack.pop_back();
            stack.back() = operation.apply(stack.back(), last);
        }
        if (!std::isfinite(stack.back())) return NAN;
    }
    return stack.back();
}

bool Formula::has_factor(double factor) const {
    return std::ranges::any_of(steps_, [&](const Step& step) {
        return step.number >= factor || (step.number > 0 && step.number <= 1 / factor);
    });
}

std::string Formula::normalised() const {
    Strings words;
    for (const Step& step : steps_) {
        if (step.kind == Step::Kind::number) words.push_back(fmt::format("{}", step.number));
        if (step.kind == Step::Kind::name) words.push_back(names_[step.index].text);
        if (step.kind == Step::Kind::operation)
            words.push_back(fmt::format("({})", formula_operations.at(step.index).name));
    }
    return join(words, " ");
}

}  // namespace daisyflow
