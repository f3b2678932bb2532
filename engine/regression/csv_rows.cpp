#include "regression/csv_rows.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/regex_and_glob.h"
#include "base/text.h"

namespace daisyflow {
namespace {

struct ParsedRows {
    std::vector<CsvRow> rows;
    std::size_t open_quote = 0;  // the line of a quote that never closes
};

void add_row(CsvRow row, ParsedRows& split) {
    for (auto& cell : row.cells) cell = std::string(trim(cell));
    while (!row.cells.empty() && row.cells.back().empty()) row.cells.pop_back();
    if (!row.cells.empty()) split.rows.push_back(std::move(row));
}

ParsedRows split_rows(std::string_view text, char delimiter) {
    std::size_t line = 1;
    ParsedRows split;
    CsvRow row{line, Strings(1)};
    for (std::size_t i = 0; i < text.size(); ++i) {
        std::string& cell = row.cells.back();
        const bool is_quoted = split.open_quote != 0;
        line += text[i] == '\n' ? 1 : 0;
        if (text[i] == '"' && !is_quoted && trim(cell).empty()) {
            split.open_quote = line;
        } else if (text[i] == '"' && is_quoted) {
            if (text.substr(i + 1).starts_with('"')) {
                cell += text[++i];
            } else {
                split.open_quote = 0;
            }
        } else if (text[i] == delimiter && !is_quoted) {
            row.cells.emplace_back();
        } else if (text[i] == '\n' && !is_quoted) {
            add_row(std::exchange(row, {line, Strings(1)}), split);
        } else {
            cell += text[i];
        }
    }
    add_row(std::move(row), split);
    return split;
}

// Takes the delimiter that splits the most rows. Commas come last, since they may be decimal marks.
char delimiter_of(std::string_view text, const std::string& file) {
    constexpr std::size_t sample_bytes = 1U << 16U;
    if (text.size() > sample_bytes) text = text.substr(0, text.rfind('\n', sample_bytes));
    char best = ',';
    std::ptrdiff_t most = 0;
    std::string give_a_table;  // the delimiters that split all rows into equally many cells
    for (const char delimiter : {'\t', ';', '|', ','}) {
        const std::vector<CsvRow> rows = split_rows(text, delimiter).rows;
        const auto width = [](const CsvRow& row) { return row.cells.size(); };
        const auto count = std::ssize(rows) - std::ranges::count(rows, 1U, width);
        if (count > 0 && std::ranges::count(rows, width(rows[0]), width) == std::ssize(rows))
            give_a_table += delimiter;
        if (count <= most + most / 2) continue;
        most = count;
        best = delimiter;
    }
    if (give_a_table.size() < 2) return best;
    throw InputError(fmt::format(
        "{0}:1: both '{1}' and '{2}' could separate the columns; add a first line that names one "
        "of them, such as 'sep={2}'",
        file, give_a_table[0], give_a_table[1]));
}

char named_delimiter(std::string_view first_line, const std::string& file) {
    static const Pattern form(R"re(\A"?(?i:sep)=([[:punct:] \t])"?[,;\t ]*\z)re");
    const auto found = form.find(first_line);
    if (found && found->group != "\"") return found->group[0];
    throw InputError(
        file + ":1: 'sep=' must be followed by one character, as in 'sep=,'; correct or remove it");
}

}  // namespace

CsvRows read_csv_rows(std::string_view text, const std::string& file) {
    static const Pattern names_delimiter(R"(\A"?(?i:sep)=)");
    const std::string_view first_line = text.substr(0, text.find('\n'));
    const bool is_named = names_delimiter.found_in(first_line);
    const char delimiter = is_named ? named_delimiter(first_line, file) : delimiter_of(text, file);
    ParsedRows split = split_rows(text.substr(is_named ? first_line.size() : 0), delimiter);
    if (split.open_quote != 0) {
        throw InputError(fmt::format("{}:{}: this quote is never closed; close it, or remove it",
                                     file, split.open_quote));
    }
    return {delimiter, std::move(split.rows)};
}

}  // namespace daisyflow
