// A chart with two axes, as inline SVG. Its colours are the style sheet's, and each series has a
// shape of its own too. The legend is HTML, so that long names wrap instead of overlapping.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace daisyflow::html {

struct Tick {
    double value = 0;
    std::string label;
};

struct Axis {
    std::string title;
    double low = 0;
    double high = 1;
    bool is_logarithmic = false;
    std::vector<Tick> ticks;  // ascending; on the x axis, those that would overlap are left out

    // From 0 at `low` to 1 at `high`.
    [[nodiscard]] double place_of(double value) const;
};

// Both cover the range and end on round numbers. A logarithmic range must be positive.
[[nodiscard]] Axis linear_axis(const std::string& title, std::string_view unit, double low,
                               double high);
[[nodiscard]] Axis logarithmic_axis(const std::string& title, std::string_view unit, double low,
                                    double high);

// In the axes' units.
struct PlotPoint {
    double x = 0;
    double y = 0;
};

class Plot {
public:
    Plot(Axis x, Axis y);

    // `style` is "", "dashed" or "thin".
    void line(const std::vector<PlotPoint>& plot_points, std::size_t series,
              std::string_view style = "");

    // The marker of an estimate is hollow.
    void marker(PlotPoint plot_point, std::size_t series, bool is_estimate,
                std::string_view tooltip);

    // Draws the text beside the point, unless markers and labels leave no room there.
    void label(PlotPoint plot_point, const std::string& text);

    void add_legend_marker(std::size_t series, bool is_estimate, std::string_view text);
    void add_legend_line(std::size_t series, std::string_view style, std::string_view text);

    [[nodiscard]] std::string html() const;

private:
    [[nodiscard]] PlotPoint pixel_of(PlotPoint plot_point) const;
    [[nodiscard]] std::string frame() const;

    Axis x_;
    Axis y_;
    double left_ = 0;
    std::string shapes_;
    std::string legend_;
    std::vector<PlotPoint> taken_;  // in pixels
};

}  // namespace daisyflow::html
