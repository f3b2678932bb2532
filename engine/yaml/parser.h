// The strict YAML reader. yaml-cpp does the parsing; the tree is ours, because its own accepts
// duplicate keys, ignores merges, takes an unterminated quote and drops a second document.
// A scalar is never converted here: it keeps its spelling until a field asks for a type.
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
    std::string text;  // of a scalar; of a null, its spelling: "", "~", "null"
    bool quoted = false;
    std::vector<Yaml> items;
    std::vector<YamlEntry> entries;

    [[nodiscard]] bool is_null() const { return kind == Kind::null; }
    [[nodiscard]] bool is_list() const { return kind == Kind::list; }
    [[nodiscard]] bool is_map() const { return kind == Kind::map; }

    // Null when this is no map, or has no such key.
    [[nodiscard]] const YamlEntry* find(std::string_view key) const;
};

// Null, with an error in `diagnostics`, when no tree can be had. Errors that leave a tree, such as
// a duplicate key, are only reported.
[[nodiscard]] Yaml parse_yaml(std::string_view bytes, Diagnostics& diagnostics);
[[nodiscard]] Yaml load_yaml(const Path& file, Diagnostics& diagnostics);

}  // namespace daisyflow
