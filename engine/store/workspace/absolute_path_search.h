// Finds the places where a file or a script holds the absolute path of a folder.
#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

namespace daisyflow {

struct PathMention {
    std::size_t start = 0;
    std::string_view rest;  // the path after the folder: empty, or starting with a slash
};

// /a/b is mentioned in -I/a/b and in /a/b/c, but not in /a/b2 or in /mnt/a/b.
[[nodiscard]] std::vector<PathMention> find_mentions(std::string_view text,
                                                     std::string_view folder);

}  // namespace daisyflow
