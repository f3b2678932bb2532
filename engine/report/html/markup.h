// The page's building blocks. A parameter named `html` is markup; every other string is text, and
// is escaped here.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "model/result.h"
#include "report/footnotes.h"
#include "report/xml_escaping.h"

namespace daisyflow::html {

// The content of page.css and page.js, which the build puts into the program.
extern const std::string_view style_sheet;
extern const std::string_view script;

// This many colours can be told apart. The last is grey.
inline constexpr std::size_t max_series = 8;
inline constexpr std::size_t neutral_series = max_series - 1;

// Escapes a name such as `gemm[precision=bf16]@zinnia`, and lets it wrap between its parts.
[[nodiscard]] std::string breakable(std::string_view text);

[[nodiscard]] std::string element(std::string_view tag, std::string_view text,
                                  std::string_view style = "");

// "3 more rows in report.json."; empty for none.
[[nodiscard]] std::string left_out(std::size_t count, std::string_view noun);

// These format the footnote marks after a number, and the footnotes themselves.
[[nodiscard]] std::string marks_html(const std::string& marks);
[[nodiscard]] std::string footnotes_html(const Footnotes& footnotes);

[[nodiscard]] std::string source_text(const Metric& metric);

[[nodiscard]] std::string cell(std::string_view text, std::string_view style = "");

// The page sorts this cell by `order`, not by its text.
[[nodiscard]] std::string number_cell(double order, std::string_view text,
                                      std::string_view style = "", const std::string& marks = "");

// The cell is empty for null, and says "n/a" with the reason if the metric has no value.
[[nodiscard]] std::string value_cell(const Metric* metric, Footnotes& footnotes);

// Returns cells for the value, its spread, its share of peak and its source. A figure without a
// peak, such as a time, shows the highest share of peak among `others`, with that metric's name.
[[nodiscard]] std::string figure_cells(const Metric* metric, const std::vector<Metric>& others,
                                       Footnotes& footnotes);

// Lengths are shares of the cell's width. The whisker spans `low` to `high`.
struct Bar {
    double length = 0;
    double low = 0;
    double high = 0;
    std::optional<double> mark;
    std::size_t series = 0;
    bool is_estimate = false;
};
[[nodiscard]] std::string bar_cell(const Bar& bar);

// A table that the page's script sorts and filters. Rows beyond `most_bytes` are only counted.
class Table {
public:
    // A heading that starts with '>' is that of a column of numbers.
    explicit Table(const Strings& headings, std::size_t most_bytes = 300'000);

    void add_row(const std::string& cells_html, bool starts_group = false);

    // Empty if it has no rows.
    [[nodiscard]] std::string html() const;

    Footnotes footnotes;  // shown below it

private:
    std::string head_;
    std::string body_;
    std::size_t most_bytes_;
    std::size_t left_out_ = 0;
};

// A grid of charts, limited to a number and a size that a reader and a browser can handle.
class ChartGrid {
public:
    // Call it before drawing each chart. Once the grid is full it returns false and counts the
    // chart as not shown.
    [[nodiscard]] bool has_space();
    void add(std::string_view title, std::string_view subtitle, const std::string& html);

    // Empty if it has no figures.
    [[nodiscard]] std::string html(std::string_view style = "") const;

private:
    std::string body_;
    std::size_t shown_ = 0;
    std::size_t left_out_ = 0;
};

}  // namespace daisyflow::html
