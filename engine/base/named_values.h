// Lists of strings and of named values, which keep the order in which the user wrote them.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace daisyflow {

template <typename Value>
using Named = std::vector<std::pair<std::string, Value>>;

using Pairs = Named<std::string>;
using Strings = std::vector<std::string>;

// Returns null if the name is absent.
template <typename Value>
[[nodiscard]] const Value* lookup(const Named<Value>& pairs, std::string_view name) {
    for (const auto& [key, value] : pairs) {
        if (key == name) return &value;
    }
    return nullptr;
}

// Returns an empty string if the name is absent.
[[nodiscard]] inline std::string value_in(const Pairs& pairs, std::string_view name) {
    const std::string* value = lookup(pairs, name);
    return value == nullptr ? "" : *value;
}

// Replaces the name's value, or appends it.
template <typename Value>
void assign(Named<Value>& pairs, const std::string& name, Value value) {
    for (auto& [key, old] : pairs) {
        if (key == name) {
            old = std::move(value);
            return;
        }
    }
    pairs.emplace_back(name, std::move(value));
}

template <typename Value>
[[nodiscard]] Strings names_of(const Named<Value>& pairs) {
    Strings names;
    names.reserve(pairs.size());
    for (const auto& pair : pairs) names.push_back(pair.first);
    return names;
}

template <typename Range, typename Value>
[[nodiscard]] bool contains(const Range& range, const Value& wanted) {
    return std::find(range.begin(), range.end(), wanted) != range.end();
}

// These two append only the strings that are not yet in the list.
inline void add_new(Strings& list, const std::string& text) {
    if (!contains(list, text)) list.push_back(text);
}

inline void add_all_new(Strings& list, const Strings& texts) {
    for (const auto& text : texts) add_new(list, text);
}

}  // namespace daisyflow
