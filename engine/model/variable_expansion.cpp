#include "model/variable_expansion.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/spelling_suggestion.h"
#include "base/text.h"

namespace daisyflow {
namespace {

// Linux refuses to start a program with a longer variable.
constexpr std::size_t longest_value = 128U << 10U;

class EnvResolver {
public:
    EnvResolver(const Pairs& entries, const Environment& inherited)
        : entries_(entries), inherited_(resolver_for(inherited)), values_(entries.size()) {
        for (std::size_t i = 0; i < entries.size(); ++i) places_[entries[i].first].push_back(i);
    }

    const std::string& value_of(std::size_t index) {
        if (values_[index]) return *values_[index];
        const std::string& name = entries_[index].first;
        if (contains(under_way_, index)) {
            Strings names;
            for (const std::size_t other : under_way_) names.push_back(entries_[other].first);
            throw InputError(
                fmt::format("these entries need each other: {} -> {}; write one of them out",
                            join(names, " -> "), name));
        }
        under_way_.push_back(index);
        std::size_t length = 0;
        const Expansion expansion =
            expand_variables(entries_[index].second, [&](const std::string& other) {
                auto value = resolve(other, other == name ? index : entries_.size());
                length += value ? value->size() : 0;
                if (length > longest_value) {
                    throw InputError(fmt::format(
                        "{} grows past 128 KiB, which no program can be given; shorten it", name));
                }
                return value;
            });
        under_way_.pop_back();
        for (const auto& other : expansion.undefined) {
            if (other != name) add_new(undefined, other);
        }
        return values_[index].emplace(expansion.text);
    }

    Strings undefined;

private:
    // Returns the last entry of that name before `end`, or else the inherited value.
    std::optional<std::string> resolve(const std::string& name, std::size_t end) {
        const auto& places = places_[name];
        const auto next = std::ranges::lower_bound(places, end);
        return next == places.begin() ? inherited_(name) : value_of(*(next - 1));
    }

    const Pairs& entries_;
    Resolver inherited_;
    std::vector<std::optional<std::string>> values_;
    std::map<std::string, std::vector<std::size_t>> places_;
    std::vector<std::size_t> under_way_;
};

}  // namespace

Strings apply_env(const Pairs& entries, Environment& environment) {
    EnvResolver resolver(entries, environment);
    for (std::size_t i = 0; i < entries.size(); ++i) resolver.value_of(i);
    for (std::size_t i = 0; i < entries.size(); ++i)
        environment[entries[i].first] = resolver.value_of(i);
    return resolver.undefined;
}

Strings references_in(const std::string& text) {
    Strings names;
    static_cast<void>(expand_variables(text, [&](const std::string& name) {
        names.push_back(name);
        return std::string();
    }));
    return names;
}

std::string expand_parameters(const std::string& text, const Pairs& parameters) {
    Expansion expansion = expand_variables(text, resolver_for(parameters));
    if (expansion.undefined.empty()) return std::move(expansion.text);
    const std::string& name = expansion.undefined.front();
    throw InputError(fmt::format(
        "${} is not a parameter of every case; {}", name,
        parameters.empty() ? "add it to 'matrix'" : suggestion(name, names_of(parameters))));
}

}  // namespace daisyflow
