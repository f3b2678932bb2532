#include "model/derived_figures.h"

#include <algorithm>

#include "base/units.h"
#include "model/formula.h"

namespace daisyflow {

const Extraction* find_own_figure(const Benchmark& benchmark, const std::string& key) {
    const auto own = std::ranges::find(benchmark.extract, key, &Extraction::name);
    return own == benchmark.extract.end() ? nullptr : &*own;
}

bool is_derived_figure(const Benchmark& benchmark, const std::string& key) {
    const Extraction* own = find_own_figure(benchmark, key);
    return own != nullptr && own->is_derived();
}

std::string figure_named(const Benchmark& benchmark, const std::string& name) {
    if (find_own_figure(benchmark, name) != nullptr) return name;
    const std::string key = canonical_metric_key(name);
    return without_device(key) == "runtime" ? "runtime" : key;
}

Strings direct_inputs_of(const Benchmark& benchmark, const std::string& key) {
    Strings inputs;
    if (const Extraction* own = find_own_figure(benchmark, key)) {
        if (!own->is_derived()) return {};
        const Formula formula(own->formula);
        for (const auto& name : formula.names()) {
            if (const std::string input = figure_named(benchmark, name.text); !input.empty())
                add_new(inputs, input);
        }
        return inputs;
    }
    const MetricKey* known = find_metric_key(key);
    if (known == nullptr || known->numerator.empty()) return {};
    const std::string prefix = key.substr(0, key.size() - known->name.size());
    return {prefix + std::string(known->numerator),
            known->denominator == "runtime" ? "runtime" : prefix + std::string(known->denominator)};
}

Strings all_inputs_of(const Benchmark& benchmark, const std::string& key) {
    Strings inputs = direct_inputs_of(benchmark, key);
    for (std::size_t i = 0; i < inputs.size(); ++i)
        add_all_new(inputs, direct_inputs_of(benchmark, inputs[i]));
    return inputs;
}

std::optional<double> number_of_parameter(const std::string& value) try {
    const Quantity quantity = parse_quantity(value);
    if (quantity.unit.empty() || quantity.unit == "B" || quantity.unit == "s")
        return quantity.value;
    return std::nullopt;
} catch (const InputError&) {
    return std::nullopt;
}

}  // namespace daisyflow
