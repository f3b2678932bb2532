// The strict YAML reader. yaml-cpp does the parsing, but the tree is built here, because yaml-cpp's
// own accepts duplicate keys and unterminated quotes, ignores merges and drops a second document. A
// scalar stays text until a field asks for a type.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/files.h"
#include "yaml/diagnostics.h"

namespace daisyflow {

inline constexpr std::size_t yaml_most_bytes = 1U << 20U;
inline constexpr std::size_t yaml_most_depth = 32;
inline constexpr std::size_t yaml_most_values = 250'000;  // with every alias written out
inline constexpr std::size_t yaml_most_expanded_bytes = 16U << 20U;

struct YamlNode;
using Yaml = std::shared_ptr<const YamlNode>;

struct YamlEntry {
    Located key;
    Yaml value;
};

struct YamlNode {
    enum class Kind { null, scalar, list, map };
    Kind kind = Kind::null;
    Position position;
    std::string text;  // a scalar's value, or a null's spelling: "", "~", "null"
    bool quoted = false;
    std::vector<Yaml> items;
    std::vector<YamlEntry> entries;

    [[nodiscard]] bool is_null() const { return kind == Kind::null; }
    [[nodiscard]] bool is_list() const { return kind == Kind::list; }
    [[nodiscard]] bool is_map() const { return kind == Kind::map; }

    // Returns null if this is not a map or lacks the key.
    [[nodiscard]] const YamlEntry* find(std::string_view key) const;
};

// These return null, with an error in `diagnostics`, if the text cannot be parsed. After a lesser
// error, such as a duplicate key, they report it and still return the tree.
[[nodiscard]] Yaml parse_yaml(std::string_view bytes, Diagnostics& diagnostics);
[[nodiscard]] Yaml load_yaml(const Path& file, Diagnostics& diagnostics);

}  // namespace daisyflow
