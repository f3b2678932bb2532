// Reads typed values from a YAML tree. An invalid value is reported at its position and treated as
// absent, so that one pass finds every error.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "yaml/parser.h"

namespace daisyflow {

// A node of the tree. If the key is absent, every accessor returns an empty result.
class Field {
public:
    Field(Yaml node, Located key, Diagnostics& diagnostics)
        : node_(std::move(node)), key_(std::move(key)), diagnostics_(&diagnostics) {}

    // Whether the key is there, even with an empty value.
    explicit operator bool() const { return node_ != nullptr; }
    [[nodiscard]] bool is_map() const { return node_ && node_->is_map(); }
    [[nodiscard]] bool is_list() const { return node_ && node_->is_list(); }
    [[nodiscard]] bool is_empty() const { return !node_ || node_->is_null(); }
    [[nodiscard]] const Yaml& node() const { return node_; }
    [[nodiscard]] const Located& key() const { return key_; }
    [[nodiscard]] Position position() const { return node_ ? node_->position : key_.position; }
    [[nodiscard]] Diagnostics& diagnostics() const { return *diagnostics_; }

    void error(std::string message) const;
    void error_at_key(std::string message) const;
    void warn(std::string message) const;
    void warn_at_key(std::string message) const;

    [[nodiscard]] Field operator[](std::string_view key) const;

    // Reports every unknown key, with a suggestion. `extensions` allows keys that start with `x-`.
    void allow_keys(const Strings& known, bool extensions = false) const;

    [[nodiscard]] std::vector<Field> entries() const;

    // A single value serves as a list of one.
    [[nodiscard]] std::vector<Field> items() const;

    // Returns the value as it was written, even if it is empty.
    [[nodiscard]] std::optional<Located> spelling() const;

    // An empty value is an error.
    [[nodiscard]] std::optional<Located> located() const;
    [[nodiscard]] std::string text() const;
    [[nodiscard]] std::vector<Located> located_items() const;
    [[nodiscard]] Strings texts() const;

    // Ignores letter case, and returns the spelling that `choices` has.
    [[nodiscard]] std::optional<std::string> choice(const Strings& choices) const;
    [[nodiscard]] std::optional<bool> flag() const;
    [[nodiscard]] std::optional<int> count(int least, int most) const;

    // Applies `parse` to the text, and reports its InputError at this field.
    template <typename Parse>
    [[nodiscard]] auto parsed(const Parse& parse) const {
        std::optional<decltype(parse(std::string()))> value;
        if (const auto found = located()) {
            diagnostics_->attempt(found->position, [&] { value = parse(found->text); });
        }
        return value;
    }

private:
    Yaml node_;
    Located key_;
    Diagnostics* diagnostics_;
};

// Accepts true, false, yes, no, on or off. Throws InputError.
[[nodiscard]] bool parse_flag(std::string_view text);

}  // namespace daisyflow
