#include "workflow/variables.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/suggestion.h"
#include "base/text.h"

namespace daisyflow {
namespace {

// Linux starts no program with a longer variable.
constexpr std::size_t longest_value = 128U << 10U;

class EnvResolver {
public:
    EnvResolver(const Pairs& entries, const Environment& inherited)
        : entries_(entries.begin(), entries.end()), inherited_(resolver_for(inherited)) {}

    const std::string& value_of(const std::string& name) {
        if (const auto known = resolved.find(name); known != resolved.end()) return known->second;
        if (contains(under_way_, name)) {
            throw InputError(
                fmt::format("these entries need each other: {} -> {}; write one of them out",
                            join(under_way_, " -> "), name));
        }
        under_way_.push_back(name);
        std::size_t length = 0;
        const Expansion expansion =
            expand_variables(entries_.at(name), [&](const std::string& other) {
                auto value =
                    other != name && entries_.contains(other) ? value_of(other) : inherited_(other);
                length += value ? value->size() : 0;
                if (length > longest_value) {
                    throw InputError(fmt::format(
                        "{} grows past 128 KiB, which no program can be given; shorten it", name));
                }
                return value;
            });
        under_way_.pop_back();
        for (const auto& other : expansion.undefined) {
            if (other != name && !contains(undefined, other)) undefined.push_back(other);
        }
        return resolved[name] = expansion.text;
    }

    Environment resolved;
    Strings undefined;

private:
    Environment entries_;
    Resolver inherited_;
    Strings under_way_;
};

}  // namespace

Strings apply_env(const Pairs& entries, Environment& environment) {
    EnvResolver resolver(entries, environment);
    for (const auto& entry : entries) resolver.value_of(entry.first);
    for (auto& [name, value] : resolver.resolved) environment[name] = std::move(value);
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
