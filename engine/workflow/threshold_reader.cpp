#include "workflow/threshold_reader.h"

#include <algorithm>
#include <set>

#include "base/units.h"
#include "model/derived_figures.h"
#include "workflow/benchmark_inheritance.h"

namespace daisyflow {
namespace {

double parse_threshold(const std::string& text) {
    const Quantity share = parse_quantity(text);
    const double value = share.unit == "%" ? share.value / 100 : share.value;
    if (value >= 0 && value <= 1 && (share.unit.empty() || share.unit == "%")) return value;
    throw InputError("a threshold is a share from 0 to 1; write 0.05 or 5%");
}

// `key_for` returns an empty string for a name that is to be left out.
void read_shares(const Field& field, Benchmark& benchmark,
                 const std::function<std::string(const Located&)>& key_for) {
    if (!field) return;
    if (!field.is_map()) {
        benchmark.threshold = field.parsed(parse_threshold);
        return;
    }
    for (const Field& entry : field.entries()) {
        if (field.diagnostics().full()) return;
        const auto share = entry.parsed(parse_threshold);
        if (entry.key().text == default_threshold_key) {
            benchmark.threshold = share;
        } else if (const std::string key = key_for(entry.key()); share && !key.empty()) {
            assign(benchmark.figure_thresholds, key, *share);
        }
    }
}

}  // namespace

void read_figure_threshold(const Field& entry, const std::string& figure, Benchmark& benchmark) {
    if (const auto share = entry["threshold"].parsed(parse_threshold))
        assign(benchmark.figure_thresholds, figure, *share);
}

void read_thresholds(const Field& field, Benchmark& benchmark,
                     const std::function<std::string(const Located&)>& require_figure) {
    const Field own = field["threshold"];
    if (!own || own.is_map()) {
        const Field inherited = field[inherited_threshold_key];
        read_shares(
            {inherited.node(), {"threshold", inherited.key().position}, field.diagnostics()},
            benchmark, [&](const Located& name) {
                const std::string key = figure_named(benchmark, name.text);
                return lookup(benchmark.figure_thresholds, key) == nullptr ? key : "";
            });
    }
    read_shares(own, benchmark, require_figure);
}

void check_threshold_names(const Field& threshold, const Workflow& workflow) {
    if (!threshold.is_map() || threshold.diagnostics().failed()) return;
    std::set<std::string> own;
    for (const BenchmarkDefinition& definition : workflow.definitions) {
        for (const Extraction& figure : definition.benchmark.extract) own.insert(figure.name);
    }
    for (const Field& entry : threshold.entries()) {
        const std::string& name = entry.key().text;
        if (name != default_threshold_key && !own.contains(name) &&
            canonical_metric_key(name).empty() && !threshold.diagnostics().full())
            entry.error_at_key(unknown_metric_message(name, {own.begin(), own.end()}));
    }
}

}  // namespace daisyflow
