#include "kernels/numerics/matrix_unit_analysis.h"

#include <algorithm>

#include "kernels/kernel_interface.h"
#include "kernels/numerics/model_inference.h"
#include "kernels/numerics/random_inner_products.h"

namespace daisyflow::numerics {
namespace {

constexpr std::uint64_t check_seed = 77;
constexpr std::uint64_t signature_seed = 3;
constexpr std::size_t signature_products = 10'000;
constexpr std::uint64_t batch_size = 10'000;

}  // namespace

void ModelCheck::add(const Model& model, const Operands& operands, double d) {
    const double expected = model.evaluate(operands);
    if (!identical(expected, d) && ++mismatches == 1) {
        index = products;
        seen = {operands, d};
        predicted = expected;
    }
    ++products;
}

ModelCheck check_model(Unit& unit, const Model& model, std::uint64_t products) {
    Random rng(check_seed);
    ModelCheck model_check;
    while (model_check.products < products) {
        const auto batch = random_products(
            unit.shape(), std::min(batch_size, products - model_check.products), rng);
        const std::vector<double> results = unit.compute(batch);
        for (std::size_t i = 0; i < batch.size(); ++i) model_check.add(model, batch[i], results[i]);
    }
    return model_check;
}

std::string signature_of(Unit& unit) {
    Random rng(signature_seed);
    const Format& output = *unit.shape().output;
    std::string bytes;
    for (const double d : unit.compute(random_products(unit.shape(), signature_products, rng))) {
        const std::uint64_t bits = output.encode(std::isnan(d) ? NAN : d);
        for (std::size_t i = 0; i < output.bytes(); ++i)
            bytes.push_back(static_cast<char>(bits >> 8 * i));
    }
    return bytes;
}

UnitAnalysis analyse_unit(std::string instruction, Unit& unit, std::uint64_t products) {
    // Whatever its design, a unit must give the same result for the same input.
    const std::string signature = signature_of(unit);
    if (signature_of(unit) != signature)
        throw WrongResult(instruction + " gave two results for the same inner product");
    const Model model = probe(unit);
    return {std::move(instruction),
            model,
            check_model(unit, model, products),
            extra_bits_survive(unit, model),
            order_matters(unit, model),
            find_monotonicity_violation(unit, model),
            signature};
}

}  // namespace daisyflow::numerics
