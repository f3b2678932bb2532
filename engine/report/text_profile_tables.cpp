#include "report/text_profile_tables.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "base/units.h"
#include "report/footnotes.h"
#include "report/text_table.h"

namespace daisyflow {
namespace {

// The JSON has all of them.
constexpr std::size_t most_rows = 10;
constexpr std::size_t most_tables = 20;
constexpr std::size_t most_columns = 8;
constexpr std::size_t widest_name = 70;

std::string cell_of(const std::optional<double>& value, std::string_view unit) {
    return value ? format_quantity(*value, unit) : "n/a";
}

std::string profile_table(const std::string& title, const std::vector<ProfileRow>& profile) {
    Strings keys;
    for (const ProfileRow& row : profile) {
        for (const auto& [key, value] : row.figures) {
            if (value != 0) add_new(keys, key);
        }
    }
    const bool has_calls = profile.front().calls.has_value();
    std::vector<Strings> rows{{"share", "time"}};
    Footnotes footnotes;
    if (has_calls) rows[0].emplace_back("calls");
    rows[0].insert(rows[0].end(), keys.begin(), keys.end());
    const std::string alignment(rows[0].size(), 'r');
    rows[0].insert(rows[0].end(), {"", "name", ""});
    for (std::size_t i = 0; i < std::min(profile.size(), most_rows); ++i) {
        const ProfileRow& row = profile[i];
        Strings& cells = rows.emplace_back(
            Strings{fmt::format("{:.1f}%", 100 * row.share), cell_of(row.seconds, "s")});
        if (has_calls) cells.push_back(cell_of(row.calls, ""));
        for (const auto& key : keys) {
            const double* value = lookup(row.figures, key);
            const MetricKey* known = find_metric_key(key);
            cells.push_back(value == nullptr
                                ? "n/a"
                                : (row.is_sampled ? "~" : "") +
                                      format_quantity(*value, known != nullptr ? known->unit : ""));
        }
        cells.insert(cells.end(), {footnotes.marks("", {row.note}),
                                   shortened(row.name, widest_name), row.object});
    }
    std::string rest = profile.size() > most_rows
                           ? fmt::format("... and {} more\n", profile.size() - most_rows)
                           : "";
    for (const auto& line : footnotes.lines()) rest += printable(line) + '\n';
    return printable(title) + '\n' + format_table(std::move(rows), alignment) + rest + '\n';
}

// A row for each feature, and a column for each case or part that has any.
std::string feature_table(const Named<const Pairs*>& columns) {
    std::vector<Strings> rows{{"feature"}};
    Strings names;
    for (const auto& [id, features] : columns) {
        rows[0].push_back(id);
        add_all_new(names, names_of(*features));
    }
    for (const auto& name : names) {
        Strings& row = rows.emplace_back(Strings{name});
        for (const auto& column : columns) {
            const std::string* value = lookup(*column.second, name);
            row.push_back(value != nullptr ? *value : "-");
        }
    }
    return format_table(std::move(rows)) + '\n';
}

}  // namespace

std::string text_details(const Report& report) {
    Strings tables;
    Named<const Pairs*> columns;
    const auto add_column = [&](const std::string& id, const Pairs& features) {
        if (!features.empty()) columns.emplace_back(id, &features);
        if (columns.size() == most_columns)
            tables.push_back(feature_table(std::exchange(columns, {})));
    };
    for (std::size_t i = 0; i < report.cases.size() && tables.size() <= most_tables; ++i) {
        const Result& result = report.cases[i];
        const std::string& id = report.plan->cases[i].id;
        if (!result.functions.empty())
            tables.push_back(profile_table(id + ": top functions (perf)", result.functions));
        if (!result.gpu_kernels.empty())
            tables.push_back(profile_table(id + ": GPU kernels (cupti)", result.gpu_kernels));
        if (result.parts.empty()) add_column(id, result.features);
        for (const Part& part : result.parts) add_column(id + " " + part.name, part.features);
    }
    if (!columns.empty()) tables.push_back(feature_table(columns));
    if (tables.size() > most_tables) {
        tables.resize(most_tables);
        tables.emplace_back("... and more such tables, in `daisyflow report --json`\n\n");
    }
    return join(tables, "");
}

}  // namespace daisyflow
