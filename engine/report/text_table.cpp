#include "report/text_table.h"

#include <algorithm>

#include "base/text.h"

namespace daisyflow {

std::string format_table(std::vector<Strings> rows, const std::string& alignment) {
    std::vector<std::size_t> widths;
    for (Strings& row : rows) {
        widths.resize(std::max(widths.size(), row.size()));
        for (std::size_t column = 0; column < row.size(); ++column) {
            row[column] = printable(row[column]);
            std::ranges::replace_if(
                row[column], [](char letter) { return letter == '\n' || letter == '\t'; }, ' ');
            widths[column] = std::max(widths[column], width_of(row[column]));
        }
    }
    std::string text;
    for (const Strings& row : rows) {
        std::string line;
        for (std::size_t column = 0; column < row.size(); ++column) {
            const std::string padding(widths[column] - width_of(row[column]), ' ');
            const bool right = column < alignment.size() && alignment[column] == 'r';
            line += right ? padding + row[column] : row[column] + padding;
            line += "  ";
        }
        text.append(line, 0, line.find_last_not_of(' ') + 1).push_back('\n');
    }
    return text;
}

}  // namespace daisyflow
