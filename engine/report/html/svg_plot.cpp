#include "report/html/svg_plot.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/text.h"
#include "base/units.h"
#include "report/html/markup.h"

namespace daisyflow::html {
namespace {

// In pixels.
constexpr double width = 540;
constexpr double height = 300;
constexpr double top = 12;
constexpr double right = width - 26;
constexpr double bottom = height - 44;
constexpr double letter_width = 7.2;  // of a digit in a wide font

constexpr std::size_t widest_tick = 18;
constexpr int most_ticks = 12;

double pixels_for(std::string_view text) {
    return letter_width * static_cast<double>(width_of(text));
}

std::string shape_at(PlotPoint pixel, std::size_t series, bool is_hollow,
                     std::string_view tooltip) {
    static constexpr std::array<std::string_view, max_series> outlines{
        "m-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0",
        "m-3.5-3.5h7v7h-7z",
        "m0-5l4.5 8h-9z",
        "m0-5l5 5-5 5-5-5z",
        "m0 5l4.5-8h-9z",
        "m-1.5-5h3v3.5h3.5v3h-3.5v3.5h-3v-3.5h-3.5v-3h3.5z",
        "m-5 0l8 4.5v-9z",
        "m5 0l-8 4.5v-9z"};
    return fmt::format(R"(<path class="s{}{}" d="M{:.1f} {:.1f}{}">{}</path>)", series % max_series,
                       is_hollow ? " hollow" : "", pixel.x, pixel.y,
                       outlines.at(series % outlines.size()),
                       tooltip.empty() ? "" : element("title", shortened(tooltip, 200)));
}

std::string text_at(PlotPoint pixel, std::string_view style, std::string_view text) {
    return fmt::format(R"(<text class="{}" x="{:.1f}" y="{:.1f}">{}</text>)", style, pixel.x,
                       pixel.y, escaped(text));
}

Tick tick_at(double value, std::string_view unit) {
    return {value, shortened(value == 0 ? "0" : format_quantity(value, unit), widest_tick)};
}

}  // namespace

double Axis::place_of(double value) const {
    const double place = is_logarithmic ? std::log(value / low) / std::log(high / low)
                                        : (value - low) / (high - low);
    return std::isfinite(place) ? std::clamp(place, 0.0, 1.0) : 0;
}

Axis linear_axis(const std::string& title, std::string_view unit, double low, double high) {
    if (high <= low) high = low + 1;
    const double rough = (high - low) / 5;
    const double decade = std::pow(10, std::floor(std::log10(rough)));
    double step = 10 * decade;
    for (const double factor : {5, 2, 1}) step = factor * decade >= rough ? factor * decade : step;
    const double first = std::floor(low / step);
    const double last = std::ceil(high / step);
    Axis axis{title, first * step, last * step};
    for (int i = 0; i < most_ticks && first + i <= last; ++i)
        axis.ticks.push_back(tick_at((first + i) * step, unit));
    return axis;
}

Axis logarithmic_axis(const std::string& title, std::string_view unit, double low, double high) {
    const double first = std::floor(std::log10(low));
    const double last = std::max(first + 1, std::ceil(std::log10(high)));
    const double stride = std::ceil((last - first) / 8);
    Axis axis{title, std::pow(10, first), std::pow(10, last), true};
    for (int i = 0; i < most_ticks && first + i * stride <= last; ++i)
        axis.ticks.push_back(tick_at(std::pow(10, first + i * stride), unit));
    return axis;
}

Plot::Plot(Axis x, Axis y) : x_(std::move(x)), y_(std::move(y)) {
    for (const Tick& tick : y_.ticks) left_ = std::max(left_, pixels_for(tick.label));
    left_ += 32;
}

PlotPoint Plot::pixel_of(PlotPoint plot_point) const {
    return {std::lerp(left_, right, x_.place_of(plot_point.x)),
            std::lerp(bottom, top, y_.place_of(plot_point.y))};
}

void Plot::line(const std::vector<PlotPoint>& plot_points, std::size_t series,
                std::string_view style) {
    shapes_ += fmt::format(R"(<polyline class="s{} {}" points=")", series % max_series, style);
    for (const PlotPoint plot_point : plot_points) {
        const PlotPoint pixel = pixel_of(plot_point);
        shapes_ += fmt::format("{:.1f},{:.1f} ", pixel.x, pixel.y);
    }
    shapes_ += "\"/>";
}

void Plot::marker(PlotPoint plot_point, std::size_t series, bool is_estimate,
                  std::string_view tooltip) {
    shapes_ += shape_at(taken_.emplace_back(pixel_of(plot_point)), series, is_estimate, tooltip);
}

void Plot::label(PlotPoint plot_point, const std::string& text) {
    const PlotPoint pixel = pixel_of(plot_point);
    const double aside = 9 + pixels_for(text) / 2;
    for (const PlotPoint offset :
         {PlotPoint{aside, 0}, PlotPoint{0, 14}, PlotPoint{-aside, 0}, PlotPoint{0, -14}}) {
        const PlotPoint place{pixel.x + offset.x, pixel.y + offset.y};
        const auto is_in_the_way = [&](PlotPoint other) {
            return std::abs(other.x - place.x) < aside - 1 && std::abs(other.y - place.y) < 12;
        };
        if (place.x < left_ + 4 || place.x + aside - 9 > width || place.y > bottom - 4 ||
            std::ranges::any_of(taken_, is_in_the_way))
            continue;
        taken_.push_back(place);
        shapes_ += text_at({place.x, place.y + 4}, "label", text);
        return;
    }
}

void Plot::add_legend_marker(std::size_t series, bool is_estimate, std::string_view text) {
    legend_ += fmt::format("<li><svg>{}</svg>{}</li>", shape_at({11, 7}, series, is_estimate, ""),
                           escaped(text));
}

void Plot::add_legend_line(std::size_t series, std::string_view style, std::string_view text) {
    legend_ += fmt::format(R"(<li><svg><polyline class="s{} {}" points="0,7 22,7"/></svg>{}</li>)",
                           series % max_series, style, escaped(text));
}

std::string Plot::frame() const {
    std::string grid;
    std::string labels;
    for (const Tick& tick : y_.ticks) {
        const double y = pixel_of({x_.low, tick.value}).y;
        grid += fmt::format("M{:.1f} {:.1f}H{}", left_, y, right);
        labels += text_at({left_ - 6, y + 4}, "end", tick.label);
    }
    double free_from = 0;
    for (const Tick& tick : x_.ticks) {
        const double x = pixel_of({tick.value, y_.low}).x;
        const double half = pixels_for(tick.label) / 2;
        if (x - half < free_from || x + half > width) continue;
        free_from = x + half + 10;
        grid += fmt::format("M{:.1f} {}V{}", x, top, bottom + 4);
        labels += text_at({x, bottom + 20}, "", tick.label);
    }
    return fmt::format(R"svg(<path class="grid" d="{}"/>{}{}<g transform="rotate(-90)">{}</g>)svg",
                       grid, labels,
                       text_at({(left_ + right) / 2, height - 6}, "title", shortened(x_.title, 56)),
                       text_at({-(top + bottom) / 2, 13}, "title", shortened(y_.title, 34)));
}

std::string Plot::html() const {
    return fmt::format(
        R"(<svg class="plot" viewBox="0 0 {} {}" role="img" aria-label="{} against {}">{}{}</svg>)"
        R"(<ul class="legend">{}</ul>)",
        width, height, escaped(y_.title), escaped(x_.title), frame(), shapes_, legend_);
}

}  // namespace daisyflow::html
