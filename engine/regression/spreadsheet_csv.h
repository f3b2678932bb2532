// Reads series from CSV as spreadsheets save it, and quotes text so that they open it safely.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/named_values.h"

namespace daisyflow {

struct Sheet {
    Strings labels;                      // the first cell of each data row
    Named<std::vector<double>> columns;  // the other columns, by name; a gap is NaN
    Strings warnings;
};

// Takes UTF-8 with the delimiters of regression/csv_rows.h, decimal points or commas, title rows
// and gaps. Throws InputError, which names `file` and the line, also where the file has two
// readings.
[[nodiscard]] Sheet read_sheet(std::string_view bytes, const std::string& file);

// Quotes a cell. Text that a spreadsheet would take for a formula gets a leading apostrophe.
[[nodiscard]] std::string csv_text(std::string_view text);

}  // namespace daisyflow
