// A roofline for each partition, device and number of threads that `roofline: true` measured the
// ceilings of.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <tuple>

#include "base/hostlist.h"
#include "base/text.h"
#include "base/units.h"
#include "model/variable_expansion.h"
#include "model/work_kind.h"
#include "report/html/markup.h"
#include "report/html/sections.h"
#include "report/html/svg_plot.h"
#include "validation/comparable_figures.h"

namespace daisyflow::html {
namespace {

constexpr std::array<const char*, 2> precisions{"dp", "sp"};
constexpr std::size_t most_roofline_markers = 200;

// A precision with less than this share of the other's operations is incidental, and not placed.
constexpr double least_share = 0.01;

// A case up to this far above its roof is taken to lie on it.
constexpr double roof_tolerance = 1.05;

// Below this share of its roof, most of a case's time goes to something that the roof does not
// show.
constexpr double least_share_of_roof = 0.5;

struct Placed {
    std::string name;
    std::size_t precision = 0;
    const Metric* rate = nullptr;
    const Metric* intensity = nullptr;

    [[nodiscard]] PlotPoint plot_point() const { return {*intensity->value, *rate->value}; }
    [[nodiscard]] bool is_estimate() const {
        return is_estimated(*rate) || is_estimated(*intensity);
    }
};

struct Roof {
    std::string hardware;
    const Metric* bandwidth = nullptr;
    std::array<const Metric*, precisions.size()> rates{};
    std::vector<Placed> placed;
    Strings unplaced;

    // What the measured ceilings allow the case; nothing if that of its precision is not known.
    [[nodiscard]] std::optional<double> height_at(const Placed& one) const {
        const Metric* ceiling = rates.at(one.precision);
        if (ceiling == nullptr) return std::nullopt;
        return std::min(one.plot_point().x * *bandwidth->value, *ceiling->value);
    }
};

using RoofKey = std::tuple<std::string, std::string, int>;  // place, device, threads

const Metric* positive(const DeviceResult& device_result, const std::string& key) {
    const Metric* metric = find_metric(device_result.metrics, key);
    return metric != nullptr && metric->value.value_or(0) > 0 ? metric : nullptr;
}

RoofKey key_of(const DeviceResult& device_result) {
    const Case& one = device_result.one;
    std::string device = value_in(device_result.circumstances, "device");
    if (device.empty())
        device = lower_case(expand_parameters(device_result.benchmark.device, one.parameters));
    if (device.empty()) device = "cpu";
    if (device == "cuda") device = "cuda:0";
    const bool is_pinned = device == "cpu" && !device_result.group.resources.has_ranks();
    return {pinned_place(device_result.partition, device_result.group.nodes), device,
            is_pinned ? one.threads : 0};
}

void add_ceiling(Roof& roof, const DeviceResult& device_result, const std::string& key) {
    const Metric* metric = positive(device_result, key);
    if (metric == nullptr) return;
    roof.hardware = value_in(device_result.circumstances, "gpu");
    if (roof.hardware.empty())
        roof.hardware =
            fmt::format("{}, cores used: {}", value_in(device_result.circumstances, "cpu"),
                        value_in(device_result.circumstances, "cores"));
    (key == "memory_bandwidth" ? roof.bandwidth : roof.rates.at(key == "flops_sp" ? 1 : 0)) =
        metric;
}

void add_case(Roof& roof, const DeviceResult& device_result, const std::string& name) {
    // The ceilings are those of one node, and not of one of its cores or NUMA domains.
    const ResourceGroup& shape = device_result.group;
    const bool is_on_cpu = std::get<1>(key_of(device_result)) == "cpu";
    const bool is_share_of_cpu = is_on_cpu && device_result.whole.parts.size() > 1;
    const bool fits = shape.resources.nodes <= 1 && shape.nodes.size() <= 1 && !is_share_of_cpu;
    std::vector<Placed> found;
    double highest = 0;
    for (std::size_t i = 0; fits && i < precisions.size(); ++i) {
        const Metric* rate = positive(device_result, fmt::format("flops_{}", precisions.at(i)));
        const Metric* intensity =
            positive(device_result, fmt::format("operational_intensity_{}", precisions.at(i)));
        if (rate == nullptr || intensity == nullptr) continue;
        found.push_back({name, i, rate, intensity});
        highest = std::max(highest, *rate->value);
    }
    for (const Placed& placed : found) {
        if (placed.plot_point().y >= least_share * highest) roof.placed.push_back(placed);
    }
    if (found.empty() && contains(device_result.benchmark.metrics, "operational_intensity_dp"))
        roof.unplaced.push_back(name);
}

// The axes cover every case, and some distance on each side of every ridge point.
std::pair<Axis, Axis> axes_of(const Roof& roof) {
    std::vector<double> across{1};
    std::vector<double> up;
    for (const Placed& one : roof.placed) {
        across.insert(across.end(), {one.plot_point().x / 1.2, one.plot_point().x * 1.2});
        up.insert(up.end(), {one.plot_point().y / 1.2, one.plot_point().y * 1.2});
    }
    for (const Metric* rate : roof.rates) {
        if (rate == nullptr) continue;
        const double ridge = *rate->value / *roof.bandwidth->value;
        across.insert(across.end(), {ridge / 5, ridge * 3});
        across.push_back(rate->peak.value_or(*rate->value) /
                         roof.bandwidth->peak.value_or(*roof.bandwidth->value));
        up.push_back(1.1 * std::max(*rate->value, rate->peak.value_or(0)));
    }
    Axis x = logarithmic_axis("operational intensity (FLOP/B)", "", std::ranges::min(across),
                              std::ranges::max(across));
    up.push_back(x.low * std::min(*roof.bandwidth->value,
                                  roof.bandwidth->peak.value_or(*roof.bandwidth->value)));
    return {x,
            logarithmic_axis("performance", "FLOP/s", std::ranges::min(up), std::ranges::max(up))};
}

void explain_ceiling(Plot& plot, const Metric& ceiling, std::size_t series, const char* name) {
    plot.add_legend_line(series, "", fmt::format("{}, measured: {}", name, value_text(ceiling)));
    if (ceiling.peak)
        plot.add_legend_line(series, "dashed",
                             "theoretical: " + format_quantity(*ceiling.peak, ceiling.unit));
}

// Draws the memory's slope and a horizontal line for each precision. Any of them may be unknown.
void draw_ceilings(Plot& plot, const Roof& roof, const Axis& x, bool is_measured) {
    const auto ceiling_of = [&](const Metric* metric) {
        return metric == nullptr ? std::nullopt : (is_measured ? metric->value : metric->peak);
    };
    const char* style = is_measured ? "" : "dashed";
    const double bandwidth = ceiling_of(roof.bandwidth).value_or(*roof.bandwidth->value);
    double highest = 0;
    for (std::size_t i = 0; i < precisions.size(); ++i) {
        const auto rate = ceiling_of(roof.rates.at(i));
        if (!rate) continue;
        highest = std::max(highest, *rate);
        plot.line({{*rate / bandwidth, *rate}, {x.high, *rate}}, i, style);
    }
    if (ceiling_of(roof.bandwidth) && highest > 0)
        plot.line({{x.low, x.low * bandwidth}, {highest / bandwidth, highest}}, neutral_series,
                  style);
}

// Which ceiling lies above a case says nothing unless the case comes near it.
std::string_view bound_of(const Roof& roof, const Placed& one, double height) {
    if (one.plot_point().y > roof_tolerance * height) return "unknown: above the roof";
    if (one.plot_point().y < least_share_of_roof * height) return "neither: far below the roof";
    return height < *roof.rates.at(one.precision)->value ? "memory-bound" : "compute-bound";
}

std::string row_of(const Roof& roof, std::size_t index, Footnotes& footnotes) {
    const Placed& one = roof.placed[index];
    Strings sources = split(source_text(*one.rate), ", ");
    for (const auto& word : split(source_text(*one.intensity), ", ")) {
        add_new(sources, word);
    }
    std::string bound = cell("") + cell("");
    if (const auto height = roof.height_at(one)) {
        const double share = 100 * one.plot_point().y / *height;
        const char* style = one.is_estimate() ? "estimate" : "";
        bound = cell(bound_of(roof, one, *height), style) +
                number_cell(share,
                            fmt::format("{}{:.{}f}%", one.is_estimate() ? "~" : "", share,
                                        share < 1 ? 2 : 0),
                            style);
    }
    const std::string intensity = value_cell(one.intensity, footnotes);
    return number_cell(static_cast<double>(index), std::to_string(index + 1)) +
           cell(fmt::format("{} ({})", one.name, precisions.at(one.precision)), "name") +
           intensity + value_cell(one.rate, footnotes) + bound + cell(join(sources, ", "));
}

std::string remarks_on(const Roof& roof) {
    std::string html;
    const auto remark = [&](const std::string& text) { html += element("p", text, "remark"); };
    if (roof.placed.size() > most_roofline_markers)
        remark(fmt::format("The first {} are drawn.", most_roofline_markers));
    if (std::ranges::any_of(roof.placed, [&](const Placed& one) {
            return one.plot_point().y >
                   roof_tolerance * roof.height_at(one).value_or(one.plot_point().y);
        }))
        remark(
            "The roof is that of the vector units and the triad. A case can lie above it by using "
            "matrix units, or by moving data faster than the triad did.");
    if (std::ranges::any_of(roof.placed, [&](const Placed& one) {
            return one.plot_point().y < least_share_of_roof * roof.height_at(one).value_or(0);
        }))
        remark(
            "A case far below the roof is held back by something that is not drawn, such as the "
            "caches, latency, scalar code, idle cores or its start-up.");
    if (!roof.bandwidth->peak) remark("Not all of this hardware's theoretical ceilings are known.");
    if (!roof.unplaced.empty())
        remark(
            "Not drawn, because operations or memory traffic were not counted on one whole node: " +
            shortened(join(roof.unplaced, ", "), 300));
    return html;
}

std::string figure_of(const Roof& roof) {
    const auto [x, y] = axes_of(roof);
    Plot plot(x, y);
    draw_ceilings(plot, roof, x, true);
    draw_ceilings(plot, roof, x, false);
    for (std::size_t i = 0; i < precisions.size(); ++i) {
        if (roof.rates.at(i) == nullptr) continue;
        explain_ceiling(plot, *roof.rates.at(i), i, precisions.at(i));
        plot.label({x.high, *roof.rates.at(i)->value}, precisions.at(i));
    }
    explain_ceiling(plot, *roof.bandwidth, neutral_series, "memory");
    const std::size_t drawn = std::min(roof.placed.size(), most_roofline_markers);
    for (std::size_t i = 0; i < drawn; ++i) {
        const Placed& one = roof.placed[i];
        plot.marker(one.plot_point(), one.precision, one.is_estimate(), one.name);
    }
    for (std::size_t i = 0; i < drawn; ++i)
        plot.label(roof.placed[i].plot_point(), std::to_string(i + 1));
    if (std::ranges::any_of(roof.placed, &Placed::is_estimate))
        plot.add_legend_marker(0, true, "hollow: an estimate");
    Table table({">", "case", ">intensity", ">performance", "bound", ">of roof", "source"},
                100'000);
    for (std::size_t i = 0; i < roof.placed.size(); ++i)
        table.add_row(row_of(roof, i, table.footnotes));
    return fmt::format("<div>{}</div><div>{}{}</div>", plot.html(), table.html(), remarks_on(roof));
}

}  // namespace

std::string roofline_section(const PageData& page_data) {
    const auto is_ceiling = [&](const DeviceResult& device_result) {
        const Benchmark& benchmark = device_result.benchmark;
        return benchmark.name == "ceiling" && work_kind(benchmark).measures_hardware &&
               (benchmark.variant == "flops_dp" || benchmark.variant == "flops_sp" ||
                benchmark.variant == "memory_bandwidth");
    };
    std::map<RoofKey, Roof> roofs;
    for (const DeviceResult& device_result : page_data.results) {
        if (is_ceiling(device_result) && device_result.status == Status::passed)
            add_ceiling(roofs[key_of(device_result)], device_result,
                        device_result.benchmark.variant);
    }
    if (roofs.empty()) return "";
    for (const DeviceResult& device_result : page_data.results) {
        RoofKey key = key_of(device_result);
        const bool has_own = roofs.contains(key);
        if (!has_own) std::get<0>(key) = device_result.partition;
        const auto roof = roofs.find(key);
        if (roof == roofs.end() || is_ceiling(device_result)) continue;
        const Case& one = device_result.one;
        add_case(roof->second, device_result, has_own ? check_of(one.id) : one.id);
    }
    ChartGrid charts;
    for (const auto& [key, roof] : roofs) {
        const auto& [place, device, threads] = key;
        if (roof.bandwidth == nullptr || !charts.has_space()) continue;
        charts.add(fmt::format("{}, {}{}", place, device,
                               threads > 0 ? ", " + counted(threads, "thread") : ""),
                   roof.hardware, figure_of(roof));
    }
    return charts.html("wide");
}

}  // namespace daisyflow::html
