#include "report/case_columns.h"

#include <algorithm>

#include "base/text.h"

namespace daisyflow {
namespace {

// The parts of the ids, as columns of cells under their headings.
Named<Strings> split_ids(const Plan& plan, std::size_t first, std::size_t end) {
    Strings parameters;
    for (std::size_t i = first; i < end; ++i)
        add_all_new(parameters, names_of(plan.cases[i].parameters));
    Named<Strings> parts{{"benchmark", {}}};
    for (const auto& name : parameters) parts.emplace_back(name, Strings());
    parts.emplace_back("partition", Strings());
    for (std::size_t i = first; i < end; ++i) {
        const Case& one = plan.cases[i];
        parts.front().second.push_back(plan.benchmark_of(one).full_name());
        for (std::size_t k = 0; k < parameters.size(); ++k) {
            const bool is_empty = contains(one.parameters, Pairs::value_type(parameters[k], ""));
            parts[k + 1].second.push_back(is_empty ? "''"
                                                   : value_in(one.parameters, parameters[k]));
        }
        parts.back().second.push_back(plan.place_of(one.shape));
    }
    return parts;
}

bool is_the_same_for_all(const std::pair<std::string, Strings>& part) {
    return std::ranges::count(part.second, part.second[0]) == std::ssize(part.second);
}

// If the parts that differ are too wide side by side, they become one column that can wrap.
void join_if_too_wide(Named<Strings>& parts, std::size_t reserved_width) {
    const auto differing = std::stable_partition(parts.begin(), parts.end(), is_the_same_for_all);
    std::size_t total = 0;
    Strings headings;
    Strings joined(parts[0].second.size());
    for (auto part = differing; part != parts.end(); ++part) {
        std::size_t width = display_width(printable(part->first));
        for (std::size_t row = 0; row < joined.size(); ++row) {
            width = std::max(width, display_width(printable(part->second[row])));
            joined[row] += (headings.empty() ? "" : ", ") + part->second[row];
        }
        headings.push_back(part->first);
        total += width + 2;
    }
    if (total + reserved_width <= output_width()) return;
    parts.erase(differing, parts.end());
    parts.emplace_back(join(headings, ", "), std::move(joined));
}

}  // namespace

bool has_long_ids(const Plan& plan, std::size_t first, std::size_t end) {
    const std::size_t limit = output_width() / 2;
    for (std::size_t i = first; i < end; ++i) {
        if (display_width(printable(plan.cases[i].id)) > limit) return true;
    }
    return false;
}

CaseColumns case_columns(const Plan& plan, std::size_t first, std::size_t end,
                         std::size_t reserved_width) {
    CaseColumns table{.rows = std::vector<Strings>(end - first)};
    if (end - first == 1 || !has_long_ids(plan, first, end)) {
        table.columns = {{"case", Cell::key}};
        for (std::size_t i = first; i < end; ++i) table.rows[i - first] = {plan.cases[i].id};
        return table;
    }
    Named<Strings> parts = split_ids(plan, first, end);
    join_if_too_wide(parts, reserved_width);
    for (auto& [heading, cells] : parts) {
        table.columns.push_back({heading, Cell::key, Priority::bookkeeping});
        for (std::size_t row = 0; row < cells.size(); ++row)
            table.rows[row].push_back(std::move(cells[row]));
    }
    return table;
}

}  // namespace daisyflow
