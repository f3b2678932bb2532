// `daisyflow changes` finds change points in a CSV file.
#include <fmt/core.h>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/commands.h"
#include "cli/console_output.h"
#include "regression/spreadsheet_csv.h"
#include "report/regression_json.h"
#include "report/regression_text.h"
#include "report/streaming_json_writer.h"
#include "report/text_table.h"
#include "stats/change_points.h"

namespace daisyflow::cli {
namespace {

void text_changes(const Sheet& sheet, const Sink& sink) {
    std::vector<Strings> rows;
    for (const auto& [name, values] : sheet.columns) {
        for (const ChangePoint& change : find_change_points(values))
            rows.push_back({name, sheet.labels[change.index], describe_change(change),
                            format_quantity(change.before, ""), format_quantity(change.after, ""),
                            std::to_string(change.index)});
    }
    const TableColumns columns{{"series", Cell::group},  {"row", Cell::key},
                               {"change", Cell::number}, {"from", Cell::number},
                               {"to", Cell::number},     {"index", Cell::number}};
    if (!rows.empty()) sink(format_table(columns, rows) + '\n');
    sink(fmt::format("{} in {} series of {}\n", counted(rows.size(), "change point"),
                     sheet.columns.size(), counted(sheet.labels.size(), "row")));
}

void json_changes(const Sheet& sheet, const Sink& sink) {
    JsonWriter document(sink);
    document.begin_list("series");
    for (const auto& [name, values] : sheet.columns) {
        Json series{{"name", name}, {"changes", Json::array()}};
        for (const ChangePoint& change : find_change_points(values))
            series["changes"].emplace_back(change_point_json(change))["label"] =
                sheet.labels[change.index];
        document.add(series);
    }
    document.finish();
}

}  // namespace

int changes(const ChangesOptions& options) {
    constexpr std::size_t most_bytes = 256U << 20U;
    const std::string& file = options.file;
    std::optional<std::string> bytes;
    try {
        bytes = read_if_present(file == "-" ? "/dev/stdin" : file, 0, most_bytes + 1);
    } catch (const SystemError& error) {
        throw InputError(fmt::format("{}; name a CSV file", error.what()));
    }
    if (!bytes) throw InputError(file + ": no such file; check the path");
    if (bytes->size() > most_bytes)
        throw InputError(file + ": this is over the limit of 256 MiB; split it");
    const Sheet sheet = read_sheet(*bytes, file);
    print_message(sheet.warnings);
    print_pieces(
        [&](const Sink& sink) { (options.json ? json_changes : text_changes)(sheet, sink); });
    return exit_ok;
}

}  // namespace daisyflow::cli
