#include "base/environment.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "base/error.h"
#include "base/text.h"

namespace daisyflow {
namespace {

// The length of the variable name that `text` starts with.
std::size_t name_length(std::string_view text) {
    const auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
    const auto in_name = [&](char c) {
        return c == '_' || is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
    };
    if (text.empty() || is_digit(text[0])) return 0;
    return static_cast<std::size_t>(std::ranges::find_if_not(text, in_name) - text.begin());
}

void add_entry(Environment& environment, std::string_view entry) {
    const auto equals = entry.find('=');
    if (equals == std::string_view::npos) return;
    environment.emplace(entry.substr(0, equals), entry.substr(equals + 1));
}

struct Reference {
    std::string name;
    std::optional<std::string> fallback;
};

// Reads what follows a dollar sign, and leaves the rest in `text`.
Reference take_reference(std::string_view& text) {
    if (!text.starts_with('{')) {
        Reference reference{std::string(text.substr(0, name_length(text))), std::nullopt};
        text.remove_prefix(reference.name.size());
        return reference;
    }
    const auto close = text.find('}');
    const std::string_view inside = text.substr(1, close - 1);
    const std::string_view name = inside.substr(0, name_length(inside));
    const std::string_view rest = inside.substr(name.size());
    const bool plain_default = rest.starts_with(":-") && !contains(rest, '$');
    if (close == std::string_view::npos || name.empty() || !(rest.empty() || plain_default)) {
        throw InputError(
            fmt::format("cannot expand '${}'; write $name, ${{name}} or ${{name:-text}}, or $$ for "
                        "a dollar sign",
                        shortened(text.substr(0, std::min(close, text.size()) + 1), 40)));
    }
    text.remove_prefix(close + 1);
    if (rest.empty()) return {std::string(name), std::nullopt};
    return {std::string(name), std::string(rest.substr(2))};
}

}  // namespace

Environment current_environment() {
    Environment environment;
    for (char** entry = environ; *entry != nullptr; ++entry) add_entry(environment, *entry);
    return environment;
}

std::string variable(const char* name) {
    const char* value = std::getenv(name);
    return value == nullptr ? "" : value;
}

std::string pack_environment(const Environment& environment) {
    std::string packed;
    for (const auto& [name, value] : environment) {
        packed.append(name).append("=").append(value).push_back('\0');
    }
    return packed;
}

Environment unpack_environment(std::string_view packed) {
    Environment environment;
    for (const auto& entry : split(packed, {"\0", 1})) add_entry(environment, entry);
    return environment;
}

bool is_variable_name(std::string_view name) {
    return !name.empty() && name_length(name) == name.size();
}

Expansion expand_variables(std::string_view text, const Resolver& resolve) {
    Expansion expansion;
    for (auto dollar = text.find('$'); dollar != std::string_view::npos; dollar = text.find('$')) {
        expansion.text += text.substr(0, dollar);
        text.remove_prefix(dollar + 1);
        const Reference reference = take_reference(text);
        if (reference.name.empty()) {
            expansion.text += '$';
            if (text.starts_with('$')) text.remove_prefix(1);
            continue;
        }
        auto value = resolve(reference.name);
        if (reference.fallback && value.value_or("").empty()) value = reference.fallback;
        if (!value) expansion.undefined.push_back(reference.name);
        expansion.text += value.value_or("");
    }
    expansion.text += text;
    return expansion;
}

Resolver resolver_for(const Pairs& values) {
    return [&values](const std::string& name) {
        const auto* value = lookup(values, name);
        return value == nullptr ? std::nullopt : std::optional(*value);
    };
}

Resolver resolver_for(const Environment& values) {
    return [&values](const std::string& name) {
        const auto found = values.find(name);
        return found == values.end() ? std::nullopt : std::optional(found->second);
    };
}

}  // namespace daisyflow
