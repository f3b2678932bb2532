#include "kernels/numerics/candidate_models.h"

#include <algorithm>
#include <array>
#include <map>
#include <numeric>

namespace daisyflow::numerics {
namespace {

constexpr std::array result_roundings{Rounding::nearest_even, Rounding::toward_zero,
                                      Rounding::nearest_away, Rounding::down, Rounding::up};
constexpr std::array alignments{Rounding::toward_zero,  Rounding::sticky,       Rounding::down,
                                Rounding::nearest_even, Rounding::nearest_away, Rounding::up};

void vary_results(Model& model, int result_bits, const ModelVisitor& visit) {
    for (const Rounding rounding : result_roundings) {
        model.rounding = rounding;
        model.dropped_bits = 0;
        visit(model);
        model.dropped_bits = model.shape.output->fraction_bits - result_bits;
        if (model.dropped_bits > 0) visit(model);
    }
}

// The `count` best, in order.
std::vector<Model> shortlist(const Candidates& candidates, ObservationSet& observation_set,
                             std::size_t count, std::size_t among_first) {
    std::multimap<std::size_t, Model> best;
    candidates([&](const Model& model) {
        const std::size_t worst = best.size() < count ? SIZE_MAX : best.rbegin()->first;
        const std::size_t mismatches = observation_set.mismatches(model, worst, among_first);
        if (mismatches >= worst) return;
        best.emplace(mismatches, model);
        if (best.size() > count) best.erase(std::prev(best.end()));
    });
    std::vector<Model> models;
    models.reserve(best.size());
    for (auto& entry : best) models.push_back(std::move(entry.second));
    return models;
}

}  // namespace

void vary_sums(Model model, int result_bits, const ModelVisitor& visit) {
    model.extra_bits.reset();
    if (model.normalisation != Normalisation::per_addition) vary_results(model, result_bits, visit);
    if (model.normalisation == Normalisation::pairwise) return;
    for (const Rounding alignment : alignments) {
        model.alignment = alignment;
        for (int extra = fewest_extra_bits; extra <= most_extra_bits; ++extra) {
            model.extra_bits = extra;
            vary_results(model, result_bits, visit);
        }
    }
}

void vary_products(Model model, const ModelVisitor& visit) {
    for (const auto exponent : {ProductExponent::factors, ProductExponent::normalised_factors,
                                ProductExponent::normalised}) {
        model.product_exponent = exponent;
        model.product_rounding.reset();
        visit(model);
        for (const Rounding rounding : result_roundings) {
            model.product_rounding = rounding;
            visit(model);
        }
        if (!model.extra_bits) return;
    }
}

void vary_limits(Model model, const ModelVisitor& visit) {
    const Format& output = *model.shape.output;
    for (const bool has_negative_zero : {true, false}) {
        model.has_negative_zero = has_negative_zero;
        for (const bool saturates : {false, true}) {
            model.saturates = saturates;
            model.least_exponent.reset();
            visit(model);
            for (int below = 0; model.extra_bits && below <= output.fraction_bits + 1; ++below) {
                model.least_exponent = output.min_exponent() - below;
                visit(model);
            }
        }
    }
}

ObservationSet::ObservationSet(std::vector<Observation> observations, Zeros zeros)
    : observations_(std::move(observations)), order_(observations_.size()), zeros_(zeros) {
    std::iota(order_.begin(), order_.end(), 0);
}

std::size_t ObservationSet::mismatches(const Model& model, std::size_t limit,
                                       std::size_t among_first) {
    std::size_t count = 0;
    const auto end = order_.begin() + static_cast<long>(std::min(among_first, order_.size()));
    for (auto at = order_.begin(); at != end && count <= limit; ++at) {
        const Observation& seen = observations_[*at];
        const double d = model.evaluate(seen.operands);
        if (identical(d, seen.d) || (zeros_ == Zeros::alike && d == seen.d)) continue;
        if (++count == 1) std::rotate(order_.begin(), at, at + 1);
    }
    return count;
}

int ObservationSet::result_bits() const {
    int bits = 0;
    for (const Observation& seen : observations_) bits = std::max(bits, fraction_bits_of(seen.d));
    return bits;
}

std::vector<Model> closest(const Candidates& candidates, ObservationSet& observation_set) {
    const std::vector<Model> likely = shortlist(candidates, observation_set, 200, 40);
    return shortlist([&](const ModelVisitor& visit) { std::ranges::for_each(likely, visit); },
                     observation_set, 4, 4000);
}

}  // namespace daisyflow::numerics
