#include "workflow/expectations_reader.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "base/units.h"
#include "model/kernel_catalogue.h"
#include "workflow/allowed_keys.h"

namespace daisyflow {
namespace {

bool is_share_of_peak(const Field& field) {
    return field && !field.is_map() && lower_case(field.node()->text).ends_with("peak");
}

double parse_share(const std::string& text, const Figure& figure) {
    const MetricKey* key = find_metric_key(figure.key);
    if (key == nullptr || !key->has_peak() || key->unit != figure.unit) {
        throw InputError(
            fmt::format("'{}' has no peak; give a number, or choose a rate such as flops_dp or "
                        "memory_bandwidth",
                        figure.key));
    }
    const auto percent = text.find('%');
    const auto share = parse_number(trim(text.substr(0, percent)));
    const std::string rest = percent == std::string::npos
                                 ? ""
                                 : join(split(lower_case(text.substr(percent + 1)), " "), " ");
    if (share && *share >= 0 && *share <= 200 && rest == "of peak") return *share / 100;
    throw InputError("write a share of the peak like '80% of peak'");
}

double parse_bound(const std::string& text, const Figure& figure, const Benchmark& benchmark) {
    const Quantity bound = parse_quantity(text);
    if (bound.unit.empty()) {
        // A bare number beside a figure that is printed in ms could mean either ms or s.
        const auto own = std::ranges::find(benchmark.extract, figure.key, &Extraction::name);
        if (own == benchmark.extract.end() || own->scale == 1 || bound.value == 0)
            return bound.value;
        throw InputError(fmt::format("'{}' is {} in a multiple of {}; add a unit to this bound",
                                     figure.key, own->is_derived() ? "derived" : "printed",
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

// A value for all partitions, or a map of them.
Named<Field> per_partition(const Field& field, std::vector<Located>& partition_keys) {
    if (!field.is_map()) return {{any_partition, field}};
    Named<Field> values;
    for (const Field& entry : field.entries()) {
        partition_keys.push_back(entry.key());
        values.emplace_back(entry.key().text, entry);
    }
    return values;
}

bool min_exceeds_max(const Named<double>& least, const Named<double>& most) {
    const auto cross_at = [&](const auto& bound) {
        const double* min = for_partition(least, bound.first);
        const double* max = for_partition(most, bound.first);
        return min != nullptr && max != nullptr && *min > *max;
    };
    return std::ranges::any_of(least, cross_at) || std::ranges::any_of(most, cross_at);
}

}  // namespace

void read_bounds(const Field& field, const Figure& figure, Benchmark& benchmark,
                 std::vector<Located>& partition_keys) {
    Expectation expectation{figure.key};
    const auto read = [&](const Field& side, Named<double>& amounts, Named<double>& shares) {
        for (const auto& [partition, value] : per_partition(side, partition_keys)) {
            const bool is_share = is_share_of_peak(value);
            const auto bound = value.parsed([&](const std::string& text) {
                return is_share ? parse_share(text, figure) : parse_bound(text, figure, benchmark);
            });
            if (bound) (is_share ? shares : amounts).emplace_back(partition, *bound);
        }
    };
    if (is_share_of_peak(field)) {
        read(field, expectation.min, expectation.min_share);
    } else if (field["min"] || field["max"]) {
        field.allow_keys(keys::bounds);
        read(field["min"], expectation.min, expectation.min_share);
        read(field["max"], expectation.max, expectation.max_share);
    } else {
        field.error_at_key(
            "give 'min' or 'max', as in {max: 2 s}, or per partition as in "
            "{max: {zinnia: 2 s, default: 9 s}}");
    }
    if (min_exceeds_max(expectation.min, expectation.max) ||
        min_exceeds_max(expectation.min_share, expectation.max_share))
        field.error_at_key("'min' is above 'max', so no figure could pass; swap them");
    benchmark.expect.push_back(std::move(expectation));
}

void read_expected_features(const Field& field, Benchmark& benchmark,
                            std::vector<Located>& partition_keys) {
    if (!kernel_kind(benchmark.kernel).takes_expected_features)
        field.error_at_key("only 'kernel: numerics' finds features; remove this");
    if (!field.is_map() || field.entries().empty()) {
        field.error_at_key("name the features and their values, as in {fingerprint: 1a2b3c4d}");
        return;
    }
    for (const Field& feature : field.entries()) {
        Pairs values;
        for (const auto& [partition, value] : per_partition(feature, partition_keys))
            values.emplace_back(partition, value.text());
        benchmark.expected_features.emplace_back(feature.key().text, std::move(values));
    }
}

}  // namespace daisyflow
