// Splits a CSV file into rows and cells.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "base/named_values.h"

namespace daisyflow {

struct CsvRow {
    std::size_t line = 0;
    Strings cells;  // trimmed, and without the empty ones at the end
};

struct CsvRows {
    char delimiter = ',';
    std::vector<CsvRow> rows;  // without the empty ones
};

// The delimiter is the one that a first line `sep=` names, or else a tab, semicolon, comma or
// vertical bar. Throws InputError, which names `file` and the line.
[[nodiscard]] CsvRows read_csv_rows(std::string_view text, const std::string& file);

}  // namespace daisyflow
