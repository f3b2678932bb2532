#include "regression/csv_rows.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/regex_and_glob.h"
#include "base/text.h"

namespace daisyflow {
namespace {

struct Split {
    std::vector<CsvRow> rows;
    std::size_t open_quote = 0;  // the line of a quote that never closes
};

void add_row(CsvRow row, Split& split) {
    for (auto& cell : row.cells) cell = std::string(trim(cell));
    while (!row.cells.empty() && row.cells.back().empty()) row.cells.pop_back();
    if (!row.cells.empty()) split.rows.push_back(std::move(row));
}

Split split_rows(std::string_view text, char delimiter) {
    std::size_t line = 1;
    Split split;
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

// The one that splits the most rows. Commas come late, since they may be decimal ones.
char delimiter_of(std::string_view text) {
    constexpr std::size_t sample_bytes = 1U << 16U;
    char best = ',';
    std::ptrdiff_t most = 0;
    for (const char delimiter : {'\t', ';', '|', ','}) {
        const auto count =
            std::ranges::count_if(split_rows(text.substr(0, sample_bytes), delimiter).rows,
                                  [](const CsvRow& row) { return row.cells.size() > 1; });
        if (count <= most + most / 2) continue;
        most = count;
        best = delimiter;
    }
    return best;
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
    const char delimiter = is_named ? named_delimiter(first_line, file) : delimiter_of(text);
    Split split = split_rows(text.substr(is_named ? first_line.size() : 0), delimiter);
    if (split.open_quote != 0) {
        throw InputError(fmt::format("{}:{}: this quote is never closed; close it, or remove it",
                                     file, split.open_quote));
    }
    return {delimiter, std::move(split.rows)};
}

}  // namespace daisyflow
