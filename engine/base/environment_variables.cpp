#include "base/environment_variables.h"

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
    std::string_view operation;  // "", ":-" or ":+"
    std::string_view operand;
};

// Finds the brace that closes the first one. Returns npos if none does or nesting is too deep.
std::size_t closing_brace(std::string_view text) {
    constexpr int most_depth = 8;
    int depth = 0;
    for (std::size_t at = 0; at < text.size() && depth <= most_depth; ++at) {
        if (text[at] == '{') ++depth;
        if (text[at] == '}' && --depth == 0) return at;
    }
    return std::string_view::npos;
}

// Reads what follows a dollar sign, and leaves the rest in `text`.
Reference take_reference(std::string_view& text) {
    if (!text.starts_with('{')) {
        Reference reference{std::string(text.substr(0, name_length(text)))};
        text.remove_prefix(reference.name.size());
        return reference;
    }
    const auto close = closing_brace(text);
    const std::string_view inside = text.substr(1, close - 1);
    const std::string_view name = inside.substr(0, name_length(inside));
    const std::string_view operation = inside.substr(name.size(), 2);
    if (close == std::string_view::npos || name.empty() ||
        !(operation.empty() || operation == ":-" || operation == ":+")) {
        throw InputError(
            fmt::format("cannot expand '${}'; write $name, ${{name}}, ${{name:-text}} or "
                        "${{name:+text}}, or $$ for a dollar sign",
                        shortened(text.substr(0, std::min(close, text.size()) + 1), 40)));
    }
    text.remove_prefix(close + 1);
    return {std::string(name), operation, inside.substr(name.size() + operation.size())};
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
        const auto value = resolve(reference.name);
        // The operand is expanded even if unused, so that a mistake in it shows on every machine.
        const Expansion operand = expand_variables(reference.operand, resolve);
        if (reference.operation == (value.value_or("").empty() ? ":-" : ":+")) {
            expansion.text += operand.text;
            expansion.undefined.insert(expansion.undefined.end(), operand.undefined.begin(),
                                       operand.undefined.end());
        } else if (value) {
            expansion.text += *value;
        } else if (reference.operation.empty()) {
            expansion.undefined.push_back(reference.name);
        }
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
