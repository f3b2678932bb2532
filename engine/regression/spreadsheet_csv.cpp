#include "regression/spreadsheet_csv.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

#include "base/error.h"
#include "base/localised_numbers.h"
#include "base/regex_and_glob.h"
#include "base/text.h"
#include "base/utf8_decoding.h"
#include "regression/csv_rows.h"

namespace daisyflow {
namespace {

using Rows = std::span<const CsvRow>;

[[noreturn]] void refuse(const std::string& file, const CsvRow& row, const std::string& why) {
    throw InputError(fmt::format("{}:{}: {}", file, row.line, why));
}

std::string_view cell_of(const CsvRow& row, std::size_t column) {
    return column < row.cells.size() ? std::string_view(row.cells[column]) : "";
}

std::string shown(std::string_view cell) {
    return shortened(printable(cell), 40);
}

bool is_gap(std::string_view cell) {
    static const Strings words{"",   "-",   "--",  "\u2013", "\u2014", "?",
                               "na", "n/a", "nan", "-nan",   "null",   "none"};
    return contains(words, lower_case(cell)) || cell.starts_with('#');  // #N/A, #DIV/0!
}

std::optional<double> number_in(std::string_view cell, char mark) {
    if (cell.ends_with('%')) cell = trim(cell.substr(0, cell.size() - 1));
    return parse_with_decimal_mark(cell, mark);
}

bool is_number(std::string_view cell) {
    return number_in(cell, '.') || number_in(cell, ',');
}

bool has_number(const CsvRow& row) {
    return std::any_of(row.cells.begin() + 1, row.cells.end(), is_number);
}

bool has_word(const CsvRow& row) {
    return std::any_of(row.cells.begin() + 1, row.cells.end(),
                       [](const auto& cell) { return !is_gap(cell) && !is_number(cell); });
}

// Whether the row's label starts with a digit, as a date or a run's number does.
bool has_numeric_label(const CsvRow& row) {
    return row.cells[0].find_first_of("0123456789") == 0;
}

bool holds_units(const CsvRow& row) {
    static const Pattern label(R"(\A(?:|-|(?i:units?)|[\[(].*[\])])\z)");
    return label.found_in(row.cells[0]) && !has_number(row);
}

// Drops the rows at the top that are narrower than a row of names below them, such as "Runs,20".
Rows without_titles(Rows rows) {
    constexpr std::size_t most_titles = 50;
    std::size_t widest = 0;
    std::size_t start = 0;
    bool has_names = false;
    for (std::size_t i = 0; i < std::min(rows.size(), most_titles); ++i) {
        const CsvRow& row = rows[i];
        const bool is_set_apart = i > 0 && row.line > rows[i - 1].line + 1;
        if (has_numeric_label(row) && has_number(row)) break;
        if (row.cells.size() > widest && !has_number(row) && !has_numeric_label(row) &&
            (!has_names || is_set_apart ||
             std::none_of(rows.begin(), rows.begin() + i, has_number)))
            start = i;
        has_names = has_names || (has_word(row) && !has_number(row));
        widest = std::max(widest, row.cells.size());
    }
    rows = rows.subspan(start);
    while (!rows.empty() && rows[0].cells.size() < 2) rows = rows.subspan(1);
    return rows;
}

// The row of names, and the rows of data. A later row without numbers could be the names as well
// as a failed measurement. It is the names only if its label differs in kind from those of the
// data, or if an empty line sets it apart from the rows above.
std::pair<const CsvRow*, Rows> find_names(Rows rows, const std::string& file) {
    const auto numbers = std::find_if(rows.begin() + 1, rows.end(), has_number);
    const auto is_like_data = [](const CsvRow& row) {
        return !has_number(row) || has_numeric_label(row);
    };
    const bool labels_are_numeric = numbers != rows.end() &&
                                    std::all_of(numbers, rows.end() - 1, is_like_data) &&
                                    has_numeric_label(*numbers);
    auto names = rows.begin();
    auto data = names + 1;
    for (auto row = data; row != numbers && numbers != rows.end(); ++row) {
        if (row == data && holds_units(*row)) {
            ++data;
        } else if (!has_word(*row) || has_numeric_label(*row)) {
            continue;
        } else if (labels_are_numeric ||
                   (row->line > row[-1].line + 1 && row[1].line == row->line + 1)) {
            names = row;
            data = row + 1;
        } else {
            refuse(file, *row,
                   fmt::format("this row holds no number, so either it or line {} could name the "
                               "series; remove the title, or leave the cells of a failed "
                               "measurement empty",
                               names->line));
        }
    }
    const bool may_be_data = has_number(*names) && !names->cells[0].empty();
    if (has_numeric_label(*names) ? !has_word(*names) || has_number(*names) || labels_are_numeric
                                  : may_be_data && !labels_are_numeric) {
        refuse(file, *names,
               "this row could be data as well as the names of the series; add a row of names "
               "above it, or start each name with a letter");
    }
    return {&*names, {data, rows.end()}};
}

// A column, and what its cells say about their decimal mark.
struct Column {
    std::size_t index = 0;
    std::string name;
    std::size_t numbers = 0;
    std::size_t words = 0;
    char mark = 0;  // of the first cell that only one mark can read
    const CsvRow* ambiguous =
        nullptr;                // the first row with a cell like 1.234, which has two readings
    bool has_hundreds = false;  // beside a cell like 999, 1.001 may mean 1001
};

Column inspect_column(const CsvRow& names, Rows data, std::size_t index) {
    Column column{index, names.cells[index].empty() ? fmt::format("column {}", index + 1)
                                                    : names.cells[index]};
    for (const CsvRow& row : data) {
        const std::string_view cell = cell_of(row, index);
        const auto with_point = number_in(cell, '.');
        const auto with_comma = number_in(cell, ',');
        if (!with_point && !with_comma) {
            column.words += is_gap(cell) ? 0 : 1;
            continue;
        }
        ++column.numbers;
        if (!with_point || !with_comma) {
            if (column.mark == 0) column.mark = with_point ? '.' : ',';
        } else if (*with_point != *with_comma) {
            if (column.ambiguous == nullptr) column.ambiguous = &row;
        } else if (std::abs(*with_point) >= 100 && std::abs(*with_point) < 1000) {
            column.has_hundreds = true;
        }
    }
    return column;
}

// A column's own cells settle its mark, or else all the other columns if they agree. Failing that,
// 1.234 is a decimal between commas, and 1,234 is one between semicolons.
char mark_of(const Column& column, const std::vector<Column>& all, char delimiter,
             const std::string& file) {
    if (column.mark != 0) return column.mark;
    if (column.ambiguous == nullptr) return '.';
    const bool has_points = std::ranges::count(all, '.', &Column::mark) > 0;
    const bool has_commas = std::ranges::count(all, ',', &Column::mark) > 0;
    if (has_points != has_commas) return has_points ? '.' : ',';
    const char usual = delimiter == ';' ? ',' : '.';
    const std::string_view cell = cell_of(*column.ambiguous, column.index);
    if (contains(cell, usual) && !has_points && (delimiter == ',' || !column.has_hundreds))
        return usual;
    refuse(file, *column.ambiguous,
           fmt::format("'{0}' under '{1}' could have a decimal mark or a thousands separator; save "
                       "the column without separators, or write this decimal as {0}0",
                       shown(cell), shown(column.name)));
}

std::vector<double> read_column(Rows data, const Column& column, char mark,
                                const std::string& file) {
    std::vector<double> values;
    values.reserve(data.size());
    std::optional<bool> has_percentages;
    for (const CsvRow& row : data) {
        const std::string_view cell = cell_of(row, column.index);
        const auto value = number_in(cell, mark);
        if (!value && !is_gap(cell)) {
            refuse(file, row,
                   fmt::format("'{}' under '{}' is not a number{}; correct it, or leave the cell "
                               "empty",
                               shown(cell), shown(column.name),
                               is_number(cell) ? " with the decimal mark of the rows above" : ""));
        }
        if (value.value_or(0) != 0 &&
            std::exchange(has_percentages, cell.ends_with('%')) == !cell.ends_with('%'))
            refuse(file, row,
                   fmt::format(
                       "'{}' mixes percentages and plain numbers; give all its cells one format",
                       shown(column.name)));
        values.push_back(value.value_or(NAN));
    }
    return values;
}

std::string text_in(std::string_view bytes, const std::string& file) {
    if (bytes.starts_with("PK\3\4") || bytes.starts_with("\xD0\xCF\x11\xE0"))
        throw InputError(file + ": this is a workbook or an archive; save the sheet as CSV");
    try {
        return decode_text(bytes);
    } catch (const InputError& error) {
        throw InputError(file + ": " + error.what());
    }
}

Strings labels_of(const CsvRow& names, Rows data, const std::string& file) {
    Strings labels;
    labels.reserve(data.size());
    for (const CsvRow& row : data) {
        if (row.cells.size() > names.cells.size()) {
            refuse(file, row,
                   fmt::format("this row has more cells than line {} has names; name the column, "
                               "or quote a number with a decimal comma",
                               names.line));
        }
        labels.push_back(row.cells[0]);
    }
    return labels;
}

}  // namespace

Sheet read_sheet(std::string_view bytes, const std::string& file) {
    const CsvRows csv = read_csv_rows(text_in(bytes, file), file);
    const Rows rows = without_titles(csv.rows);
    if (rows.empty())
        throw InputError(file +
                         ": there is no series; write a row of names, then rows of a label and "
                         "numbers, separated by commas, semicolons or tabs");
    const auto [names, data] = find_names(rows, file);
    Sheet sheet{labels_of(*names, data, file)};
    std::vector<Column> columns;
    for (std::size_t index = 1; index < names->cells.size(); ++index) {
        Column column = inspect_column(*names, data, index);
        if (column.words > column.numbers) {
            sheet.warnings.push_back(fmt::format("{}: warning: '{}' holds text, and is left out",
                                                 file, shown(column.name)));
        } else if (column.numbers > 0 || !names->cells[index].empty()) {
            columns.push_back(std::move(column));
        }
    }
    for (const Column& column : columns) {
        sheet.columns.emplace_back(
            column.name,
            read_column(data, column, mark_of(column, columns, csv.delimiter, file), file));
    }
    if (sheet.columns.empty() || data.empty())
        refuse(file, *names,
               "no column after the first holds a number; write numbers without their units");
    return sheet;
}

std::string csv_text(std::string_view text) {
    if (text.empty()) return "";
    std::string cell =
        trim(text).find_first_of("=+-@") == 0 || text.find_first_of("\t\r") == 0 ? "\"'" : "\"";
    for (const char letter : printable(text)) cell.append(letter == '"' ? 2 : 1, letter);
    return cell + '"';
}

}  // namespace daisyflow
