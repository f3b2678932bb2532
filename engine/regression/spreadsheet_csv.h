// CSV as spreadsheets save it, and CSV that they open without taking text for a formula.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/named_values.h"

namespace daisyflow {

struct Sheet {
    Strings labels;                      // the first cell of each data row
    Named<std::vector<double>> columns;  // the others, by their heads; a gap is NaN
    Strings warnings;
};

// Takes UTF-8 with the delimiters of regression/csv_rows.h, decimal points or commas, title rows
// and gaps. Throws InputError, which names `file` and the line, also where the file has two
// readings.
[[nodiscard]] Sheet read_sheet(std::string_view bytes, const std::string& file);

// A cell of text: quoted, and behind an apostrophe if a spreadsheet would compute it.
[[nodiscard]] std::string csv_text(std::string_view text);

}  // namespace daisyflow
