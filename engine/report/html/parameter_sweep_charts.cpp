// A chart for each parameter of a benchmark whose values are numbers or sizes, with a curve for
// each variant, partition and combination of the other parameters.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "base/error.h"
#include "base/text.h"
#include "base/units.h"
#include "report/html/markup.h"
#include "report/html/sections.h"
#include "report/html/svg_plot.h"
#include "report/html/worst_median_best.h"
#include "report/insertion_ordered_map.h"

namespace daisyflow::html {
namespace {

constexpr std::size_t most_sweep_markers = 40;  // on one curve; a longer one is only a line
constexpr double largest = 1e300;               // beyond it, an axis's length overflows

struct Sample {
    const std::string* written;  // the parameter, as in the workflow
    const DeviceResult* device_result;
};
using Curve = std::map<double, Sample>;

struct Sweep {
    std::string benchmark;
    std::string parameter;
    Named<Curve> curves;
};

// Caches parsed parameters, because each one that is not a number costs an exception.
class Quantities {
public:
    const std::optional<Quantity>& of(const std::string& text) {
        const auto [place, is_new] = known_.try_emplace(text);
        try {
            if (is_new) place->second = parse_quantity(text);
        } catch (const InputError&) {
            // It stays unknown.
        }
        return place->second;
    }

private:
    std::map<std::string, std::optional<Quantity>> known_;
};

std::string curve_name(const DeviceResult& device_result, const std::string& swept,
                       const std::string& place) {
    const Benchmark& benchmark = device_result.benchmark;
    Strings words;
    if (!benchmark.variant.empty()) words.push_back(benchmark.variant);
    for (const auto& [name, value] : device_result.one.parameters) {
        if (name != swept && contains(benchmark.axes, name))
            words.push_back(fmt::format("{}={}", name, value));
    }
    words.push_back(place);
    return join(words, ", ");
}

std::vector<Sweep> sweeps_of(const PageData& page_data) {
    // The key is the benchmark, the parameter and its unit, and the figure and its unit.
    InsertionOrderedMap<Strings, InsertionOrderedMap<std::string, Curve>> found;
    Quantities quantities;
    for (const DeviceResult& device_result : page_data.results) {
        const Benchmark& benchmark = device_result.benchmark;
        if (device_result.one.repeats) continue;
        if (device_result.primary == nullptr || std::abs(*device_result.primary->value) > largest)
            continue;
        for (const auto& [name, text] : device_result.one.parameters) {
            if (!contains(benchmark.axes, name) ||
                is_on_scaling_chart(page_data.report, device_result, name))
                continue;
            const auto& quantity = quantities.of(text);
            if (!quantity || std::abs(quantity->value) > largest) continue;
            auto& curves = found[{benchmark.name, name, quantity->unit, device_result.primary->key,
                                  device_result.primary->unit}];
            curves[curve_name(device_result, name, device_result.place)].try_emplace(
                quantity->value, Sample{&text, &device_result});
        }
    }
    std::vector<Sweep> sweeps;
    for (const auto& [key, curves] : found.entries()) {
        Sweep sweep{key[0], key[1], curves.entries()};
        std::erase_if(sweep.curves, [](const auto& curve) { return curve.second.size() < 2; });
        if (!sweep.curves.empty()) sweeps.push_back(std::move(sweep));
    }
    return sweeps;
}

// Each curve's mean share of the highest one, so that every point counts alike.
std::vector<double> levels_of(const Named<Curve>& curves) {
    std::map<double, double> largest_at;
    for (const auto& [name, curve] : curves) {
        for (const auto& [x, sample] : curve)
            largest_at[x] =
                std::max(largest_at[x], std::abs(*sample.device_result->primary->value));
    }
    std::vector<double> levels;
    for (const auto& [name, curve] : curves) {
        double sum = 0;
        for (const auto& [x, sample] : curve)
            sum += largest_at[x] > 0 ? *sample.device_result->primary->value / largest_at[x] : 0;
        levels.push_back(sum / static_cast<double>(curve.size()));
    }
    return levels;
}

// Replaces curves that differ only in their nodes by the worst, the median and the best of them.
void thin_out(Sweep& sweep) {
    InsertionOrderedMap<std::string, Named<Curve>> families;
    for (auto& named : sweep.curves) {
        const DeviceResult& device_result = *named.second.begin()->second.device_result;
        const std::string name =
            device_result.is_pinned()
                ? curve_name(device_result, sweep.parameter, device_result.partition)
                : named.first;
        families[name].push_back(std::move(named));
    }
    sweep.curves.clear();
    for (const auto& [name, family] : families.entries()) {
        if (family.size() <= 3) {
            sweep.curves.insert(sweep.curves.end(), family.begin(), family.end());
            continue;
        }
        const Better better = family[0].second.begin()->second.device_result->primary->better;
        for (const auto& [index, rank] : representatives(levels_of(family), better))
            sweep.curves.emplace_back(fmt::format("{}, {}", family[index].first, rank),
                                      family[index].second);
    }
}

// A range keeps the unit that it starts in, and so has values such as 262144KiB.
std::string tick_text(double value, const std::string& written) {
    std::string text = written;
    for (const char* unit : {"KiB", "MiB", "GiB", "TiB"}) {
        value /= 1024;
        if (written.ends_with("iB") && value >= 1 && value == std::floor(value))
            text = fmt::format("{}{}", value, unit);
    }
    return shortened(text, 12);
}

// Its ticks are the values that were measured. It is logarithmic if that spreads them more evenly.
Axis parameter_axis(const Sweep& sweep) {
    std::map<double, const std::string*> values;
    for (const auto& [name, curve] : sweep.curves) {
        for (const auto& [value, sample] : curve) values.emplace(value, sample.written);
    }
    Axis axis{sweep.parameter};
    for (const auto& [value, text] : values) axis.ticks.push_back({value, tick_text(value, *text)});
    const double low = axis.ticks.front().value;
    const double high = axis.ticks.back().value;
    const double middle = axis.ticks[(axis.ticks.size() - 1) / 2].value;
    axis.is_logarithmic = low > 0 && high >= 8 * low && middle < (low + high) / 3;
    const double factor = axis.is_logarithmic ? std::pow(high / low, 0.06) : 1;
    const double margin = axis.is_logarithmic ? 0 : 0.06 * (high - low);
    axis.low = low / factor - margin;
    axis.high = high * factor + margin;
    if (axis.is_logarithmic) axis.title += " (logarithmic)";
    return axis;
}

Axis figure_axis(const Sweep& sweep, const Metric& metric) {
    double low = *metric.value;
    double high = low;
    for (const auto& [name, curve] : sweep.curves) {
        for (const auto& point : curve) {
            for (const double value : point.second.device_result->primary->samples) {
                low = std::min(low, value);
                high = std::max(high, value);
            }
        }
    }
    return low > 0 && high > 50 * low
               ? logarithmic_axis(metric.key + " (logarithmic)", metric.unit, low, high)
               : linear_axis(metric.key, metric.unit, std::min(low, 0.0), std::max(high, 0.0));
}

void draw_curve(Plot& plot, const std::string& name, const Curve& curve, std::size_t series,
                Footnotes& footnotes) {
    std::vector<PlotPoint> plot_points;
    Strings sources;
    Strings marks;
    bool has_estimate = false;
    for (const auto& [x, sample] : curve) {
        const Metric& metric = *sample.device_result->primary;
        plot_points.push_back({x, *metric.value});
        has_estimate = has_estimate || is_estimated(metric);
        add_new(sources, source_text(metric));
        for (const auto& note : notes_on(metric))
            add_new(marks, footnotes.marks(metric.key, {note}));
    }
    const char* style = has_estimate ? "dashed" : "";
    const std::string legend = fmt::format("{} ({}){}{}", name, join(sources, ", "),
                                           marks.empty() ? "" : " ", join(marks, ""));
    plot.line(plot_points, series, style);
    if (curve.size() > most_sweep_markers) return plot.add_legend_line(series, style, legend);
    plot.add_legend_marker(series, has_estimate, legend);
    for (const auto& [x, sample] : curve) {
        const Metric& metric = *sample.device_result->primary;
        if (metric.samples.size() > 1)
            plot.line(
                {{x, std::ranges::min(metric.samples)}, {x, std::ranges::max(metric.samples)}},
                series, "thin");
        plot.marker({x, *metric.value}, series, is_estimated(metric),
                    fmt::format("{}: {} {}", sample.device_result->one.id, value_text(metric),
                                spread_text(metric)));
    }
}

}  // namespace

std::string sweeps_section(const PageData& page_data) {
    ChartGrid charts;
    for (Sweep& sweep : sweeps_of(page_data)) {
        if (!charts.has_space()) continue;
        if (sweep.curves.size() > max_series) thin_out(sweep);
        const std::size_t curves = sweep.curves.size();
        sweep.curves.resize(std::min(curves, max_series));
        const Metric& metric = *sweep.curves.begin()->second.begin()->second.device_result->primary;
        Plot plot(parameter_axis(sweep), figure_axis(sweep, metric));
        std::size_t series = 0;
        Footnotes footnotes;
        for (const auto& [name, curve] : sweep.curves)
            draw_curve(plot, name, curve, series++, footnotes);
        std::string subtitle = fmt::format("{} by {}", metric.key, sweep.parameter);
        if (metric.better != Better::unknown)
            subtitle += fmt::format("; {} is better", name_of(metric.better));
        if (curves > series) subtitle += fmt::format("; {} of {} curves", series, curves);
        charts.add(sweep.benchmark, subtitle, plot.html() + footnotes_html(footnotes));
    }
    return charts.html();
}

}  // namespace daisyflow::html
