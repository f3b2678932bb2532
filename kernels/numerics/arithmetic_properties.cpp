#include "kernels/numerics/arithmetic_properties.h"

#include <algorithm>

#include "kernels/numerics/probe_inputs.h"
#include "kernels/numerics/random_inner_products.h"

namespace daisyflow::numerics {
namespace {

std::vector<int> first_block(const Model& model) {
    std::vector<int> slots = slots_of(model);
    slots.resize(model.block_width + (model.accumulator_last ? 0 : 1));
    return slots;
}

// A block's largest term, raised so that its exponent grows and its value hardly or not at all.
// Alignment then drops bits of the other terms that it kept before.
struct Step {
    Addend lesser;
    Addend greater;
    double value;  // of the greater
};

std::vector<Step> steps_of(const Model& model) {
    const Format& input = *model.shape.input;
    const int first = model.position(0);
    std::vector<Step> steps;
    for (const int top : {0, ExponentRange(model.shape).top}) {
        const double large = std::ldexp(1, top);
        const double below = large - std::ldexp(large, -model.result_bits() - 1);
        if (!model.accumulator_last)
            steps.push_back({{accumulator_slot, below}, {accumulator_slot, large}, large});
        const double root = std::ldexp(1, top / 2);
        steps.push_back(
            {{first, 1.5 * root, 1.5 * root}, {first, 2 * root, 1.125 * root}, 2.25 * root * root});
    }
    const double subnormal = std::ldexp(1, input.min_exponent() - 2);
    const double highest = std::ldexp(1, input.max_exponent());
    if (model.subnormal_inputs)
        steps.push_back(
            {{first, subnormal * highest}, {first, subnormal, highest}, subnormal * highest});
    return steps;
}

// The rest of the block is an offset, which brings the sum to the edge of a rounding, and small
// terms. Adds both sums or neither.
void add_pair(const Model& model, const Step& step, double offset, double small,
              ProbeBatch& pairs) {
    std::vector<Addend> lesser;
    for (const int slot : first_block(model)) {
        const double value = lesser.empty() && offset != 0 ? offset : small;
        if (slot != step.lesser.slot &&
            (slot != accumulator_slot || model.shape.output->holds(value)))
            lesser.push_back({slot, value});
    }
    if (lesser.empty()) return;
    std::vector<Addend> greater = lesser;
    // A product's step leaves its value as it was.
    if (step.lesser.slot != accumulator_slot) greater.back().value *= 1.5;
    lesser.push_back(step.lesser);
    greater.push_back(step.greater);
    if (ProbeBatch(model.shape).add(greater) && pairs.add(lesser)) pairs.add(greater);
}

}  // namespace

bool extra_bits_survive(Unit& unit, const Model& model) {
    const std::vector<int> slots = first_block(model);
    if (slots.size() < 3) return false;
    const double large = std::ldexp(1, ExponentRange(model.shape).top);
    const double half = std::ldexp(large, -model.result_bits() - 1);
    ProbeBatch probe_batch(model.shape);
    const std::size_t count = slots.size();
    for (std::size_t at = 0; at < count; ++at) {
        probe_batch.add(
            {{slots[at], large}, {slots[(at + 1) % count], half}, {slots[(at + 2) % count], half}});
    }
    const auto results = std::move(probe_batch).run_on(unit);
    return !results.empty() && std::ranges::all_of(results, [&](const Observation& seen) {
        return seen.d == large + 2 * half;
    });
}

bool order_matters(Unit& unit, const Model& model) {
    const int width = std::min(std::max(model.block_width, 2), model.shape.length);
    Random rng(2);
    std::vector<Operands> batch = random_products(model.shape, 1000, rng);
    const std::vector<double> before = unit.compute(batch);
    for (Operands& operands : batch) {
        for (int step = 1; step < width; ++step) {
            const int other = model.position(rng.between(0, step));
            std::swap(operands.a[model.position(step)], operands.a[other]);
            std::swap(operands.b[model.position(step)], operands.b[other]);
        }
    }
    return !std::ranges::equal(before, unit.compute(batch), identical);
}

std::optional<CounterExample> find_monotonicity_violation(Unit& unit, const Model& model) {
    for (const Step& step : steps_of(model)) {
        const int last_place = std::ilogb(step.value) - model.result_bits();
        const double half = std::ldexp(1, last_place - 1);
        ProbeBatch pairs(model.shape);
        for (int below = 0; below < 32; ++below) {
            const double small = std::ldexp(half, -below);
            for (const double offset : {0.0, half, 2 * half - small})
                add_pair(model, step, offset, small, pairs);
        }
        const auto results = std::move(pairs).run_on(unit);
        for (std::size_t i = 0; i < results.size(); i += 2) {
            if (results[i].d > results[i + 1].d) return CounterExample{results[i], results[i + 1]};
        }
    }
    return std::nullopt;
}

}  // namespace daisyflow::numerics
