#include "metrics/formula_evaluation.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "base/text.h"
#include "base/units.h"
#include "metrics/meter_interface.h"
#include "model/derived_figures.h"
#include "model/formula.h"
#include "stats/sample_statistics.h"

namespace daisyflow {
namespace {

// The history keeps sources apart, because they count differently. So the name includes those that
// may differ between runs, as in derived+likwid.
std::string source_of_formula(const std::vector<Metric>& figures) {
    if (std::ranges::any_of(figures, &Metric::is_estimate)) return "modelled";
    std::set<std::string> sources;
    for (const Metric& figure : figures) {
        for (auto& source : split(figure.source, "+")) sources.insert(std::move(source));
    }
    for (const char* fixed : {"derived", "clock", "rusage", "output", "analytic"})
        sources.erase(fixed);
    Strings names{"derived"};
    names.insert(names.end(), sources.begin(), sources.end());
    return join(names, "+");
}

double value_of_parameter(const std::string& name, const Pairs& parameters) {
    const std::string* text = lookup(parameters, name);
    if (text == nullptr) throw InputError(fmt::format("this case has no parameter '{}'", name));
    if (const auto number = number_of_parameter(*text)) return *number;
    throw InputError(fmt::format("the parameter '{}' is '{}', which is no number", name, *text));
}

// Returns a sample for each repetition, or one for all of them. Throws InputError.
std::vector<double> samples_of_name(const std::string& name, const FormulaInputs& inputs,
                                    Metric& derived) {
    const Metric* figure = find_metric(inputs.figures, figure_named(inputs.benchmark, name));
    if (figure == nullptr) return {value_of_parameter(name, inputs.parameters)};
    if (figure->samples.empty())
        throw InputError(fmt::format("{} has no value: {}", figure->key, figure->reason));
    if (!figure->note.empty()) add_note(derived.note, figure->note);
    derived.is_sampled = derived.is_sampled || figure->is_sampled;
    std::vector<double> samples = figure->samples;
    // Where a meter missed a repetition, it is not known which samples belong together.
    if (samples.size() != inputs.repetitions && (samples.size() > 1 || figure->source == "rapl")) {
        samples = {median(samples)};
        add_note(derived.note,
                 fmt::format("it uses the median of {}, which some repetitions lack", figure->key));
    }
    const std::string printed = figure->unit.empty() ? value_in(inputs.printed_units, name) : "";
    if (const Unit unit = printed.empty() ? Unit() : parse_unit(printed); unit.scale != 1) {
        for (double& sample : samples) sample *= unit.scale;
        add_note(derived.note, fmt::format("{} is printed in {}, and enters the formula in {}",
                                           name, printed, unit.base));
    }
    return samples;
}

std::vector<double> samples_of_formula(const Extraction& wanted, const FormulaInputs& inputs,
                                       Metric& derived) {
    const Formula formula(wanted.formula);
    std::vector<std::vector<double>> columns;
    std::size_t count = inputs.figures.empty() ? inputs.repetitions : 1;
    for (const auto& name : formula.names()) {
        columns.push_back(samples_of_name(name.text, inputs, derived));
        count = std::max(count, columns.back().size());
    }
    std::vector<double> samples(count);
    std::vector<double> values(columns.size());
    for (std::size_t row = 0; row < count; ++row) {
        for (std::size_t i = 0; i < columns.size(); ++i)
            values[i] = columns[i].size() == 1 ? columns[i][0] : columns[i][row];
        samples[row] = wanted.scale * formula.evaluate(values);
        if (std::isfinite(samples[row])) continue;
        Strings given(values.size());
        for (std::size_t i = 0; i < values.size(); ++i)
            given[i] = fmt::format("{} = {:g}", formula.names()[i].text, values[i]);
        throw InputError(fmt::format("its formula gives no finite number in repetition {}{}{}",
                                     row + 1, given.empty() ? "" : ", where ", join(given, ", ")));
    }
    return samples;
}

}  // namespace

Metric evaluate_figure(const Extraction& wanted, const FormulaInputs& inputs) {
    Metric derived{wanted.name, wanted.unit, wanted.better};
    try {
        derived.samples = samples_of_formula(wanted, inputs, derived);
        derived.source = source_of_formula(inputs.figures);
        return derived;
    } catch (const InputError& error) {
        return {.key = wanted.name,
                .unit = wanted.unit,
                .better = wanted.better,
                .reason = error.what()};
    }
}

}  // namespace daisyflow
