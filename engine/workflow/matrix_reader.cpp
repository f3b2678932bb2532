#include "workflow/matrix_reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <unordered_set>

#include "base/environment_variables.h"
#include "base/spelling_suggestion.h"
#include "base/text.h"
#include "workflow/matrix_ranges.h"

namespace daisyflow {
namespace {

constexpr std::size_t most_rows = 1000;

void check_parameter_name(const Field& entry) {
    const std::string& name = entry.key().text;
    if (!is_variable_name(name)) {
        entry.error_at_key(fmt::format(
            "a parameter becomes an environment variable, and '{}' cannot name one; use letters, "
            "digits and _, and start with a letter",
            name));
    } else if (contains(Strings{"_", "UID", "EUID", "PPID", "RANDOM", "SECONDS", "LINENO", "PWD",
                                "IFS", "GROUPS", "SHLVL", "OPTIND"},
                        name) ||
               name.starts_with("DAISYFLOW_")) {
        entry.error_at_key(
            fmt::format("${} is set by the shell or by daisyflow; choose another name", name));
    }
}

Pairs read_row(const Field& field) {
    Pairs row;
    for (const Field& entry : field.entries()) {
        check_parameter_name(entry);
        if (auto value = entry.spelling())
            row.emplace_back(entry.key().text, std::move(value->text));
    }
    if (row.empty()) field.error("this entry names no parameter; write it like {n: 128}");
    return row;
}

std::vector<Field> rows_of(const Field& field) {
    auto rows = field.items();
    if (rows.size() <= most_rows) return rows;
    field.error_at_key(fmt::format("'{}' passes the limit of {} entries; split the benchmark",
                                   field.key().text, most_rows));
    return {};
}

// A row that becomes a case of its own, but lacks an axis, would run with that variable unset.
void warn_if_partial(const Field& field, const Pairs& row, const Matrix& matrix) {
    Strings missing;
    bool is_new = false;
    for (const auto& [name, values] : matrix.axes) {
        const auto* value = lookup(row, name);
        if (value == nullptr) missing.push_back("$" + name);
        if (value != nullptr && !contains(values, *value)) is_new = true;
    }
    if (!is_new || missing.empty()) return;
    field.warn(
        fmt::format("this adds one case, in which {} is not set; give a value "
                    "here if it needs one",
                    join(missing, ", ")));
}

// Two rows for the same cases, with the same other keys, do not make two cases: the second wins.
void warn_if_overwriting(const Field& field, const Matrix& matrix) {
    if (matrix.axes.empty()) return;
    const auto target_of = [&](Pairs row) {
        for (auto& [name, value] : row) {
            if (lookup(matrix.axes, name) == nullptr) value.clear();
        }
        return row;
    };
    const Pairs target = target_of(matrix.include.back());
    const auto is_on_axes = [&](const auto& pair) {
        const Strings* values = lookup(matrix.axes, pair.first);
        return values == nullptr || contains(*values, pair.second);
    };
    const auto is_alike = [&](const Pairs& row) {
        return row.size() == target.size() && target_of(row) == target;
    };
    if (!std::ranges::all_of(target, is_on_axes) ||
        std::none_of(matrix.include.begin(), matrix.include.end() - 1, is_alike))
        return;
    field.warn(
        "this overwrites an earlier entry for the same cases; to run both, "
        "make its keys axes of the matrix");
}

}  // namespace

Strings read_axis(const Field& field, std::size_t& budget) {
    Strings values;
    if (field.is_empty() || (field.is_list() && field.items().empty())) {
        field.error_at_key(
            fmt::format("'{}' has no values, which would leave no case; give it "
                        "some, or remove it",
                        field.key().text));
    }
    std::unordered_set<std::string> seen;
    const auto items = field.items();
    for (const Field& item : items) {
        std::optional<Strings> more = Strings();
        if (is_range(item)) {
            more = read_range(item, budget);
        } else if (auto value = item.spelling()) {
            if (value->text.empty() && item.is_empty())
                item.error("a value is missing here; write '' if an empty one is meant");
            if (!field.is_list() && !item.node()->quoted &&
                value->text.find(", ") != std::string::npos) {
                item.warn("this is one value; put it in [ ] if it is several, or else quote it");
            }
            more->push_back(std::move(value->text));
        }
        if (!more || more->size() > budget) {
            item.error(too_many_combinations_message);
            budget = 0;
            break;
        }
        budget -= more->size();
        if (items.size() == 1) return std::move(*more);
        for (auto& value : *more) {
            if (seen.insert(value).second) {
                values.push_back(std::move(value));
            } else {
                item.error(fmt::format("'{}' is listed twice; remove one, or raise 'measurements'",
                                       value));
            }
        }
    }
    return values;
}

Matrix read_matrix(const Field& field, std::size_t& budget) {
    Matrix matrix{.position = field.key().position};
    for (const Field& entry : field.entries()) {
        if (entry.key().text == "include" || entry.key().text == "exclude") continue;
        check_parameter_name(entry);
        Strings values = read_axis(entry, budget);
        if (values.empty()) {
            values.emplace_back("1");  // after an error: lets the checks that follow go on
        } else {
            ++budget;  // an axis of n values makes at least n - 1 more cases
        }
        matrix.axes.emplace_back(entry.key().text, std::move(values));
    }
    if (matrix.size() > max_combinations) return matrix;
    const auto rows =
        static_cast<double>(field["exclude"].items().size() + field["include"].items().size());
    if (rows * matrix.size() > max_comparisons) {
        field.error_at_key(too_many_comparisons_message);
        return matrix;
    }
    for (const Field& row : rows_of(field["exclude"])) {
        for (const Field& entry : row.entries()) require_in_matrix(entry, matrix);
        if (Pairs part = read_row(row); !part.empty()) matrix.exclude.push_back(std::move(part));
    }
    for (const Field& row : rows_of(field["include"])) {
        matrix.include.push_back(read_row(row));
        warn_if_partial(row, matrix.include.back(), matrix);
        warn_if_overwriting(row, matrix);
    }
    return matrix;
}

void require_in_matrix(const Field& entry, const Matrix& matrix) {
    const std::string& name = entry.key().text;
    const auto value = entry.spelling();
    if (!value) return;
    const Strings* axis = lookup(matrix.axes, name);
    if (axis != nullptr && contains(*axis, value->text)) return;
    constexpr std::size_t most_shown = 100;
    Strings values;
    if (axis != nullptr)
        std::copy_n(axis->begin(), std::min(axis->size(), most_shown), std::back_inserter(values));
    for (const Pairs& row : matrix.include) {
        if (const auto* included = lookup(row, name)) values.push_back(*included);
    }
    if (values.empty()) {
        entry.error_at_key(fmt::format("the matrix has no parameter '{}'; {}", name,
                                       suggestion(name, matrix.names())));
    } else if (!contains(values, value->text)) {
        entry.error(fmt::format("'{}' is never '{}'; spell it as the matrix does: {}", name,
                                value->text, shortened(join(values, ", "), most_shown)));
    }
}

}  // namespace daisyflow
