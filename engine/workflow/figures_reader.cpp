#include "workflow/figures_reader.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/pattern.h"
#include "base/text.h"
#include "base/units.h"
#include "workflow/keys.h"
#include "workflow/variables.h"

namespace daisyflow {
namespace {

constexpr const char* output_key = "output";

std::string checked_regex(const std::string& text) {
    if (const int groups = Pattern(text).groups(); groups > 1) {
        throw InputError(fmt::format(
            "this has {} groups, and one figure is taken; write the others as (?:...)", groups));
    }
    return text;
}

std::string checked_pointer(const std::string& text) {
    if (text.starts_with('/')) return text;
    throw InputError("a JSON pointer starts with a slash, as in /results/0/time");
}

void read_extraction_source(const Field& field, Extraction& extraction) {
    if (static_cast<bool>(field["regex"]) == static_cast<bool>(field["json"])) {
        field.error_at_key("say how to find the figure: give either 'regex' or 'json'");
    }
    extraction.pattern = field["regex"].parsed(checked_regex).value_or("");
    extraction.pointer = field["json"].parsed(checked_pointer);
    if (field["json"]) extraction.from = Extraction::From::output;
    if (const auto from = field["from"].choice({"stdout", "stderr"})) {
        extraction.from = *from == "stdout" ? Extraction::From::output : Extraction::From::errors;
        if (field["file"]) field["from"].error_at_key("'file' is set too; remove one of them");
    }
    if (field["file"].parsed(references_in)) {
        extraction.from = Extraction::From::file;
        extraction.file = field["file"].text();
    }
    if (const auto match = field["match"].choice({"first", "last"})) {
        extraction.match = *match == "first" ? Extraction::Match::first : Extraction::Match::last;
    }
}

// A figure under one of our keys means what the key means.
void adopt_key(const Field& field, const MetricKey& key, Extraction& extraction) {
    if (field["unit"] && extraction.unit != key.unit) {
        field["unit"].error(fmt::format("'{}' is measured in {}; give such a unit, or another name",
                                        key.name, key.unit));
    }
    if (!field["unit"] && !key.unit.empty()) {
        field.error_at_key(fmt::format(
            "'{}' is one of daisyflow's keys, measured in {}; add the 'unit' that the program "
            "prints it in, or choose another name",
            key.name, key.unit));
    }
    extraction.better = key.better;
}

Extraction read_extraction(const Field& field) {
    Extraction extraction{.name = field.key().text};
    if (field.is_map()) {
        field.allow_keys(keys::extraction);
        read_extraction_source(field, extraction);
    } else {
        extraction.pattern = field.parsed(checked_regex).value_or("");
    }
    if (const auto unit = field["unit"].parsed(parse_unit)) {
        extraction.unit = unit->base;
        extraction.scale = unit->scale;
        if (unit->base == "s") extraction.better = Better::lower;
        if (unit->base.ends_with("/s")) extraction.better = Better::higher;
    }
    const std::string key = canonical_metric_key(extraction.name);
    if (key == "runtime" || extraction.name == output_key) {
        field.error_at_key(fmt::format(
            "the name '{}' is taken; choose another, such as 'solve_time'", extraction.name));
    } else if (!key.empty()) {
        extraction.name = key;
        adopt_key(field, *find_metric_key(key), extraction);
    }
    if (const auto better = field["better"].choice({"higher", "lower"})) {
        extraction.better = *better == "higher" ? Better::higher : Better::lower;
    }
    return extraction;
}

struct Figure {
    std::string key;
    std::string unit;
    Better better;
};

// Looks a name up among the extracted figures and in the catalogue, and has it measured.
std::optional<Figure> require_figure(const Located& name, Definition& definition,
                                     Diagnostics& diagnostics) {
    Benchmark& benchmark = definition.benchmark;
    const std::string key = canonical_metric_key(name.text);
    Strings own;
    std::vector<Figure> alike;
    for (const auto& extraction : benchmark.extract) {
        own.push_back(extraction.name);
        Figure figure{extraction.name, extraction.unit, extraction.better};
        if (extraction.name == name.text || extraction.name == key) return figure;
        if (lower_case(extraction.name) == lower_case(name.text)) alike.push_back(figure);
    }
    if (alike.size() == 1) return alike.front();
    if (key.empty()) {
        diagnostics.error(name.position, unknown_metric_message(name.text, own));
        return std::nullopt;
    }
    if (!contains(benchmark.metrics, key)) {
        benchmark.metrics.push_back(key);
        definition.metrics.push_back({key, name.position});
    }
    const MetricKey& known = *find_metric_key(key);
    if (known.name.empty())
        diagnostics.warn(name.position, "no source measures this counter, so it will be null");
    return Figure{key, std::string(known.unit), known.better};
}

double parse_bound(const std::string& text, const Figure& figure, const Benchmark& benchmark) {
    const Quantity bound = parse_quantity(text);
    if (bound.unit.empty()) {
        // A bare number beside a figure that is printed in ms could mean either ms or s.
        const auto own = std::ranges::find(benchmark.extract, figure.key, &Extraction::name);
        if (own == benchmark.extract.end() || own->scale == 1 || bound.value == 0)
            return bound.value;
        throw InputError(
            fmt::format("'{}' is printed in a multiple of {}; add a unit to this bound", figure.key,
                        figure.unit));
    }
    if (lower_case(bound.unit) == lower_case(figure.unit)) return bound.value;
    if (figure.unit.empty()) {
        throw InputError(fmt::format("'{}' has no unit; write a bare number", figure.key));
    }
    throw InputError(fmt::format("'{}' is measured in {}, not {}; write a bound like '{}'",
                                 figure.key, figure.unit, bound.unit,
                                 format_quantity(2, figure.unit)));
}

Named<double> read_bounds(const Field& field, const Figure& figure, const Benchmark& benchmark,
                          std::vector<Located>& partition_keys) {
    Named<double> bounds;
    const auto parse = [&](const std::string& text) {
        return parse_bound(text, figure, benchmark);
    };
    if (!field.is_map()) {
        if (const auto bound = field.parsed(parse)) bounds.emplace_back(any_partition, *bound);
        return bounds;
    }
    for (const Field& entry : field.entries()) {
        partition_keys.push_back(entry.key());
        if (const auto bound = entry.parsed(parse)) bounds.emplace_back(entry.key().text, *bound);
    }
    return bounds;
}

void read_expectation(const Field& field, Definition& definition,
                      std::vector<Located>& partition_keys) {
    const auto figure = require_figure(field.key(), definition, field.diagnostics());
    if (!figure) return;
    if (!field["min"] && !field["max"]) {
        field.error_at_key(
            "give 'min' or 'max', as in {max: 2 s}, or per partition as in "
            "{max: {zinnia: 2 s, default: 9 s}}");
        return;
    }
    field.allow_keys(keys::bounds);
    const Expectation expectation{
        figure->key, read_bounds(field["min"], *figure, definition.benchmark, partition_keys),
        read_bounds(field["max"], *figure, definition.benchmark, partition_keys)};
    for (const auto* bounds : {&expectation.min, &expectation.max}) {
        for (const auto& bound : *bounds) {
            const double* min = for_partition(expectation.min, bound.first);
            const double* max = for_partition(expectation.max, bound.first);
            if (min != nullptr && max != nullptr && *min > *max) {
                field.error_at_key("'min' is above 'max', so no figure could pass; swap them");
            }
        }
    }
    definition.benchmark.expect.push_back(expectation);
}

void read_primary(const Field& field, Definition& definition) {
    const auto name = field.located();
    const auto figure =
        name ? require_figure(*name, definition, field.diagnostics()) : std::nullopt;
    if (!figure) return;
    if (figure->better == Better::unknown) {
        field.error(
            fmt::format("it is not known whether more '{}' is better; choose a time or a "
                        "rate, or add 'better: higher' or 'lower' under 'extract'",
                        figure->key));
    }
    definition.benchmark.primary = figure->key;
}

}  // namespace

void read_figures(const Field& field, Definition& definition,
                  std::vector<Located>& partition_keys) {
    Benchmark& benchmark = definition.benchmark;
    for (const Field& entry : field["extract"].entries()) {
        Extraction extraction = read_extraction(entry);
        if (std::ranges::count(benchmark.extract, extraction.name, &Extraction::name) > 0) {
            entry.error_at_key(
                fmt::format("'{}' is already extracted; remove one", extraction.name));
        }
        benchmark.extract.push_back(std::move(extraction));
    }
    std::vector<Located> wanted = field["metrics"].located_items();
    if (field["energy"].flag().value_or(false)) wanted.push_back(field["energy"].key());
    for (const Located& name : wanted) {
        if (!field.diagnostics().full()) require_figure(name, definition, field.diagnostics());
    }
    read_primary(field["primary"], definition);
    for (const Field& entry : field["expect"].entries()) {
        if (entry.key().text != output_key) {
            read_expectation(entry, definition, partition_keys);
            continue;
        }
        if (entry.items().empty())
            entry.error_at_key("give the text that must be printed, or remove this");
        for (const Field& item : entry.items()) {
            if (item.parsed([](const std::string& text) { return Pattern(text); })) {
                benchmark.required_output.push_back(item.text());
            }
        }
    }
}

}  // namespace daisyflow
