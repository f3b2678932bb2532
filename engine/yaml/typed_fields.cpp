#include "yaml/typed_fields.h"

#include <fmt/core.h>

#include "base/spelling_suggestion.h"
#include "base/text.h"
#include "base/units.h"

namespace daisyflow {

void Field::error(std::string message) const {
    diagnostics_->error(position(), std::move(message));
}

void Field::error_at_key(std::string message) const {
    diagnostics_->error(key_.position, std::move(message));
}

void Field::warn(std::string message) const {
    diagnostics_->warn(position(), std::move(message));
}

void Field::warn_at_key(std::string message) const {
    diagnostics_->warn(key_.position, std::move(message));
}

Field Field::operator[](std::string_view key) const {
    const YamlEntry* entry = node_ ? node_->find(key) : nullptr;
    if (entry == nullptr) return {nullptr, {std::string(key), key_.position}, *diagnostics_};
    return {entry->value, entry->key, *diagnostics_};
}

void Field::allow_keys(const Strings& known, bool extensions) const {
    for (const Field& entry : entries()) {
        const std::string& name = entry.key().text;
        if (contains(known, name) || (extensions && name.starts_with("x-"))) continue;
        if (diagnostics_->full()) return;
        entry.error_at_key(fmt::format("unknown key '{}'; {}", name, suggestion(name, known)));
    }
}

std::vector<Field> Field::entries() const {
    std::vector<Field> fields;
    if (is_empty()) return fields;
    if (!is_map()) {
        error(
            fmt::format("'{}' takes keys with values; write them as 'key: value', with a space "
                        "after the colon and no dash",
                        key_.text));
    }
    for (const auto& entry : node_->entries) {
        fields.emplace_back(entry.value, entry.key, *diagnostics_);
    }
    return fields;
}

std::vector<Field> Field::items() const {
    if (is_empty()) return {};
    if (!is_list()) return {*this};
    std::vector<Field> fields;
    for (const auto& item : node_->items) fields.emplace_back(item, key_, *diagnostics_);
    return fields;
}

std::optional<Located> Field::spelling() const {
    if (!node_) return std::nullopt;
    if (is_map() || is_list()) {
        error(fmt::format("'{}' takes a single value here, not a {}; if this is text, quote it",
                          key_.text, is_map() ? "map" : "list"));
        return std::nullopt;
    }
    return Located{node_->text, node_->position};
}

std::optional<Located> Field::located() const {
    auto value = spelling();
    if (value && (node_->is_null() || trim(value->text).empty())) {
        error(fmt::format("'{}' has no value; give it one, or remove it", key_.text));
        return std::nullopt;
    }
    return value;
}

std::string Field::text() const {
    return located().value_or(Located{}).text;
}

std::vector<Located> Field::located_items() const {
    std::vector<Located> values;
    for (const Field& item : items()) {
        if (auto value = item.located()) values.push_back(std::move(*value));
    }
    return values;
}

Strings Field::texts() const {
    Strings values;
    for (auto& value : located_items()) values.push_back(std::move(value.text));
    return values;
}

std::optional<std::string> Field::choice(const Strings& choices) const {
    return parsed([&](const std::string& text) {
        std::string lowered = lower_case(text);
        if (contains(choices, lowered)) return lowered;
        throw InputError(
            fmt::format("'{}' cannot be '{}'; {}", key_.text, text, suggestion(text, choices)));
    });
}

std::optional<bool> Field::flag() const {
    return parsed(parse_flag);
}

std::optional<int> Field::count(int least, int most) const {
    return parsed(
        [&](const std::string& text) { return static_cast<int>(parse_count(text, least, most)); });
}

bool parse_flag(std::string_view text) {
    const std::string word = lower_case(text);
    if (word == "true" || word == "yes" || word == "on") return true;
    if (word == "false" || word == "no" || word == "off") return false;
    throw InputError(fmt::format("'{}' is neither true nor false; write one of those", text));
}

}  // namespace daisyflow
