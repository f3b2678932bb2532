#include "workflow/formula_reader.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/spelling_suggestion.h"
#include "base/text.h"
#include "model/derived_figures.h"
#include "model/formula.h"
#include "model/unit_conversion.h"
#include "workflow/allowed_keys.h"

namespace daisyflow {
namespace {

Field formula_of(const Field& entry) {
    return entry.is_map() ? entry["formula"] : entry;
}

// A formula with escapes or on several lines differs from the file's text, and is marked whole.
Position place_in(const Field& formula, std::size_t offset, std::size_t length) {
    const std::string& text = formula.node()->text;
    const std::string& source = formula.diagnostics().text();
    for (const std::size_t start : {formula.position().offset, formula.position().offset + 1}) {
        if (start < source.size() && source.compare(start, text.size(), text) == 0)
            return {start + offset, length};
    }
    return formula.position();
}

class NameCheck {
public:
    NameCheck(const Matrix& build_matrix, const BenchmarkDefinition& definition)
        : benchmark_(definition.benchmark), matrices_{&definition.matrix} {
        if (definition.uses_build) matrices_.push_back(&build_matrix);
        for (const Matrix* matrix : matrices_) add_all_new(parameters_, matrix->names());
    }

    // Returns the error, or an empty string.
    [[nodiscard]] std::string error_of(const std::string& name) {
        const bool is_figure = !figure_named(benchmark_, name).empty();
        if (!contains(parameters_, name)) return is_figure ? "" : describe_unknown(name);
        if (is_figure)
            return fmt::format("'{}' is both a parameter and a figure; rename the parameter", name);
        if (lookup(value_errors_, name) == nullptr)
            value_errors_.emplace_back(name, describe_bad_value(name));
        return value_in(value_errors_, name);
    }

private:
    [[nodiscard]] std::string describe_unknown(const std::string& name) const {
        Strings known = parameters_;
        for (const Extraction& own : benchmark_.extract) known.push_back(own.name);
        for (const MetricKey& key : metric_keys()) known.emplace_back(key.name);
        return fmt::format("'{}' is neither a parameter nor a figure; {}", name,
                           suggestion(name, known));
    }

    [[nodiscard]] std::string describe_bad_value(const std::string& name) const {
        Strings values;
        for (const Matrix* matrix : matrices_) {
            if (const Strings* axis = lookup(matrix->axes, name)) values = *axis;
            for (const Pairs& row : matrix->include) {
                if (const std::string* value = lookup(row, name)) values.push_back(*value);
            }
        }
        const auto bad = std::ranges::find_if(
            values, [](const std::string& value) { return !number_of_parameter(value); });
        if (bad == values.end()) return "";
        return fmt::format(
            "the parameter '{}' has the value '{}', which is no number; a formula takes values "
            "like 128, 1e-3, 64KiB or 20ms",
            name, shortened(*bad, 40));
    }

    const Benchmark& benchmark_;
    std::vector<const Matrix*> matrices_;
    Strings parameters_;
    Pairs value_errors_;  // by parameter
};

// bytes / runtime is in B/s, and would be a billion times too large with 'unit: GB/s'.
void warn_of_missing_factor(const Field& entry, const Extraction& figure,
                            const Benchmark& benchmark) {
    constexpr double least_prefix = 1000;
    const auto has_prefix = [](const std::string& unit) {
        return !unit.empty() && is_multiple(unit);
    };
    if (figure.scale == 1 && !has_prefix(figure.unit)) return;
    const double factor = std::max(figure.scale, 1 / figure.scale);
    if (Formula(figure.formula).has_factor(factor > 1 ? std::min(factor, least_prefix) : 60))
        return;
    for (const auto& key : direct_inputs_of(benchmark, figure.name)) {
        const Extraction* input = find_own_figure(benchmark, key);
        if (figure.scale == 1 && input != nullptr && has_prefix(input->unit)) return;
    }
    entry["unit"].warn(fmt::format(
        "the result is taken to be in {}, but figures and sizes enter a formula in base units such "
        "as s and B, and this one has no factor to convert them; add it, or give a unit without a "
        "prefix",
        entry["unit"].text()));
}

// Appends `key` to `order` after its inputs. Returns the figures of a cycle, if it finds one.
Strings add_after_inputs(const std::string& key, const Benchmark& benchmark, Strings& path,
                         Strings& order) {
    if (contains(order, key)) return {};
    if (const auto start = std::ranges::find(path, key); start != path.end())
        return {start, path.end()};
    path.push_back(key);
    for (const auto& input : direct_inputs_of(benchmark, key)) {
        if (Strings cycle = add_after_inputs(input, benchmark, path, order); !cycle.empty())
            return cycle;
    }
    path.pop_back();
    order.push_back(key);
    return {};
}

void sort_by_use(const std::vector<Field>& entries, Benchmark& benchmark) {
    const auto derived = benchmark.extract.end() - std::ssize(entries);
    Strings order;
    for (auto figure = derived; figure != benchmark.extract.end(); ++figure) {
        Strings path;
        const Strings cycle = add_after_inputs(figure->name, benchmark, path, order);
        if (cycle.empty()) continue;
        const auto first = std::find_if(derived, benchmark.extract.end(),
                                        [&](const auto& one) { return contains(cycle, one.name); });
        formula_of(entries.at(static_cast<std::size_t>(first - derived)))
            .error(fmt::format("'{0}' is derived from itself ({1} -> {0}); change a formula, or "
                               "give the figure another name",
                               cycle[0], join(cycle, " -> ")));
        return;
    }
    std::sort(derived, benchmark.extract.end(), [&](const auto& one, const auto& other) {
        return std::ranges::find(order, one.name) < std::ranges::find(order, other.name);
    });
}

}  // namespace

std::string read_formula(const Field& entry) {
    if (entry.is_map()) entry.allow_keys(keys::derivation);
    const Field field = formula_of(entry);
    if (!field) entry.error_at_key("add a 'formula', such as n * n / runtime");
    std::string text = field.text();
    try {
        if (!text.empty()) static_cast<void>(Formula(text));
        return text;
    } catch (const FormulaError& error) {
        field.diagnostics().error(place_in(field, error.offset, 1), error.what());
        return "";
    }
}

std::vector<Located> resolve_formulas(const std::vector<Field>& entries, const Matrix& build_matrix,
                                      BenchmarkDefinition& definition) {
    static const Strings always_measured{"runtime", "cpu_time", "max_rss"};
    if (entries.empty()) return {};
    Benchmark& benchmark = definition.benchmark;
    NameCheck check(build_matrix, definition);
    std::vector<Located> metrics;
    auto figure = benchmark.extract.end() - std::ssize(entries);
    for (auto entry = entries.begin(); entry != entries.end(); ++entry, ++figure) {
        if (!figure->is_derived()) continue;
        const Formula formula(figure->formula);
        for (const auto& [name, offset] : formula.names()) {
            if (entry->diagnostics().full()) return {};
            const Position place = place_in(formula_of(*entry), offset, name.size());
            const std::string key = figure_named(benchmark, name);
            if (const std::string error = check.error_of(name); !error.empty()) {
                entry->diagnostics().error(place, error);
            } else if (!key.empty() && !contains(always_measured, key)) {
                metrics.push_back({key, place});
            }
        }
        warn_of_missing_factor(*entry, *figure, benchmark);
    }
    sort_by_use(entries, benchmark);
    return metrics;
}

}  // namespace daisyflow
