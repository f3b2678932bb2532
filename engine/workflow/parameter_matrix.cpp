#include "workflow/parameter_matrix.h"

#include <algorithm>
#include <map>
#include <set>

namespace daisyflow {
namespace {

std::vector<Pairs> product_of(const Matrix& matrix, std::size_t most) {
    const auto& axes = matrix.axes;
    std::vector<Pairs> rows;
    std::vector<std::size_t> digits(axes.size());
    Pairs row;
    for (const auto& [name, values] : axes) row.emplace_back(name, values.at(0));
    for (std::size_t axis = axes.size(); axis > 0 && rows.size() < most;) {
        const auto excludes = [&](const Pairs& part) { return has_values(row, part); };
        if (std::ranges::none_of(matrix.exclude, excludes)) rows.push_back(row);
        for (axis = axes.size(); axis > 0; --axis) {
            const Strings& values = axes[axis - 1].second;
            std::size_t& digit = digits[axis - 1];
            digit = (digit + 1) % values.size();
            row[axis - 1].second = values[digit];
            if (digit != 0) break;
        }
    }
    return rows;
}

// A row of `include`, split into what it selects and what it adds.
struct Inclusion {
    Pairs on_axes;
    std::vector<std::pair<std::size_t, const std::string*>> additions;  // by index in `names`
    bool is_placed = false;
};

std::vector<Inclusion> inclusions_of(const Matrix& matrix, const Strings& names) {
    std::map<std::string_view, std::size_t> indices;
    for (const auto& name : names) indices.emplace(name, indices.size());
    std::vector<Inclusion> inclusions;
    for (const Pairs& row : matrix.include) {
        Inclusion& inclusion = inclusions.emplace_back();
        for (const auto& axis : matrix.axes) {
            if (const auto* value = lookup(row, axis.first))
                inclusion.on_axes.emplace_back(axis.first, *value);
        }
        for (const auto& [name, value] : row) {
            if (const std::size_t index = indices.at(name); index >= matrix.axes.size())
                inclusion.additions.emplace_back(index, &value);
        }
    }
    return inclusions;
}

// A parameter keeps the position at which it was first added, and takes its last value.
void extend_row(Pairs& row, std::vector<Inclusion>& inclusions, const Strings& names) {
    std::vector<const std::string*> values(names.size());
    std::vector<std::size_t> order;
    for (Inclusion& inclusion : inclusions) {
        if (!has_values(row, inclusion.on_axes)) continue;
        inclusion.is_placed = true;
        for (const auto& [index, value] : inclusion.additions) {
            if (std::exchange(values[index], value) == nullptr) order.push_back(index);
        }
    }
    row.reserve(row.size() + order.size());
    for (const std::size_t index : order) row.emplace_back(names[index], *values[index]);
}

}  // namespace

Strings Matrix::names() const {
    Strings all = names_of(axes);
    std::set<std::string> seen(all.begin(), all.end());
    for (const Pairs& row : include) {
        for (const auto& [name, value] : row) {
            if (seen.insert(name).second) all.push_back(name);
        }
    }
    return all;
}

double Matrix::size() const {
    if (axes.empty()) return std::max(1.0, static_cast<double>(include.size()));
    double product = 1;
    for (const auto& axis : axes) product *= static_cast<double>(axis.second.size());
    const auto is_new_value = [&](const auto& pair) {
        const Strings* values = lookup(axes, pair.first);
        return values != nullptr && !contains(*values, pair.second);
    };
    const auto is_new = [&](const Pairs& row) { return std::ranges::any_of(row, is_new_value); };
    return product + static_cast<double>(std::ranges::count_if(include, is_new));
}

double Matrix::text_bytes() const {
    double bytes = 0;
    for (const auto& [name, values] : axes) {
        std::size_t sum = 0;
        for (const auto& value : values) sum += name.size() + value.size();
        bytes += static_cast<double>(sum) / static_cast<double>(values.size());
    }
    std::map<std::string_view, std::size_t> longest;
    for (const Pairs& row : include) {
        for (const auto& [name, value] : row)
            longest[name] = std::max(longest[name], name.size() + value.size());
    }
    for (const auto& [name, size] : longest) bytes += static_cast<double>(size);
    return bytes;
}

std::vector<Pairs> Matrix::combinations(std::size_t most) const {
    if (axes.empty()) return include.empty() ? std::vector<Pairs>(1) : include;
    std::vector<Pairs> rows = product_of(*this, most);
    if (include.empty()) return rows;
    const Strings all_names = names();
    std::vector<Inclusion> inclusions = inclusions_of(*this, all_names);
    for (Pairs& row : rows) extend_row(row, inclusions, all_names);
    for (Inclusion& inclusion : inclusions) {
        if (inclusion.is_placed) continue;
        Pairs& row = rows.emplace_back(std::move(inclusion.on_axes));
        for (const auto& [index, value] : inclusion.additions)
            row.emplace_back(all_names[index], *value);
    }
    return rows;
}

bool has_values(const Pairs& combination, const Pairs& part) {
    return std::ranges::all_of(part, [&](const auto& pair) { return contains(combination, pair); });
}

}  // namespace daisyflow
