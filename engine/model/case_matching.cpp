#include "model/case_matching.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "base/environment_variables.h"
#include "base/error.h"
#include "base/text.h"
#include "base/units.h"
#include "model/history_series_key.h"

namespace daisyflow {
namespace {

// A value may hold commas, so a parameter starts only where a name and "=" follow one.
Strings parameters_in(std::string_view list) {
    Strings parameters;
    for (std::size_t start = 0; start <= list.size();) {
        const std::size_t end = std::min(list.find(',', start), list.size());
        const std::string_view piece = list.substr(start, end - start);
        const auto equals = piece.find('=');
        if (parameters.empty() ||
            (equals != std::string_view::npos && is_variable_name(piece.substr(0, equals)))) {
            parameters.emplace_back(piece);
        } else {
            parameters.back().append(",").append(piece);
        }
        start = end + 1;
    }
    return parameters;
}

std::string rewrite_id(std::string_view id, bool normalises_values) {
    const auto open = id.find('[');
    const auto close = id.rfind(']');
    if (close == std::string_view::npos || open > close) return std::string(id);
    Strings parameters = parameters_in(id.substr(open + 1, close - open - 1));
    for (std::string& parameter : parameters) {
        const std::size_t value = parameter.find('=') + 1;
        if (normalises_values)
            parameter = parameter.substr(0, value) + normalised_value(parameter.substr(value));
    }
    std::ranges::sort(parameters);
    return fmt::format("{}{}{}", id.substr(0, open + 1), join(parameters, ","), id.substr(close));
}

// Cases whose ids are spelled differently match only if they also run the same work.
std::string identity_of(const Plan& plan, const Case& one) {
    return normalised_id(one.id) + measurement_digest(plan, one, "runtime");
}

}  // namespace

std::string normalised_value(std::string_view value) {
    if (value.find_first_of(".0123456789") != 0) return std::string(value);
    try {
        const Quantity quantity = parse_quantity(value);
        // A number of bytes or seconds may be written without its unit.
        const bool needs_unit = quantity.unit != "B" && quantity.unit != "s";
        return fmt::format("{}{}", quantity.value, needs_unit ? quantity.unit : "");
    } catch (const InputError&) {
        return std::string(value);
    }
}

std::string sorted_id(std::string_view id) {
    return rewrite_id(id, false);
}

std::string normalised_id(std::string_view id) {
    return rewrite_id(id, true);
}

std::vector<std::optional<std::size_t>> same_cases(const Plan& plan, const Plan& other) {
    std::unordered_map<std::string, std::size_t> places(other.cases.size());
    for (std::size_t i = 0; i < other.cases.size(); ++i)
        places.emplace(sorted_id(other.cases[i].id), i);
    std::vector<std::optional<std::size_t>> found(plan.cases.size());
    const auto take = [&](std::size_t index, const std::string& key) {
        if (const auto place = places.extract(key)) found[index] = place.mapped();
    };
    for (std::size_t i = 0; i < found.size(); ++i) take(i, sorted_id(plan.cases[i].id));
    for (const auto& [id, place] : std::exchange(places, {}))
        places.emplace(identity_of(other, other.cases[place]), place);
    for (std::size_t i = 0; i < found.size() && !places.empty(); ++i) {
        if (!found[i]) take(i, identity_of(plan, plan.cases[i]));
    }
    return found;
}

}  // namespace daisyflow
