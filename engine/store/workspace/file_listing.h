// Lists the files for a copy of a folder. Links are adjusted so that, in the copy, they do not lead
// back into the original.
#pragma once

#include <sys/stat.h>

#include <cstddef>
#include <cstdint>
#include <limits>
#include <map>
#include <string>
#include <vector>

#include "base/files.h"

namespace daisyflow {

struct TreeEntry {
    enum class Kind { file, folder, link };
    Kind kind = Kind::file;
    std::string source;  // the file to read, or the link's target
    mode_t mode = 0;
    std::int64_t modified = 0;  // nanoseconds since 1970
    bool is_in_git = false;     // a checkout tracks it
};

struct TreeSize {
    std::size_t files = std::numeric_limits<std::size_t>::max();
    std::uintmax_t bytes = std::numeric_limits<std::uintmax_t>::max();  // without holes

    [[nodiscard]] bool exceeds(const TreeSize& limit) const {
        return files > limit.files || bytes > limit.bytes;
    }
};

struct FileTree {
    std::map<std::string, TreeEntry> entries;  // by relative path, so a folder precedes its files
    TreeSize size{0, 0};
    Strings outside_links;  // the entries that still lead to something outside the copy
};

enum class TreeContent {
    sources,    // of a user's workspace: without .git, what git ignores, and CMake's caches
    workspace,  // all of a user's workspace; git's objects are linked
    copy,       // all of a folder that is already a copy
};

// In a user's workspace, a link to something small on the same file system is listed as its target.
// Nothing under `left_out` is listed. The listing stops once it exceeds `limit`.
[[nodiscard]] FileTree list_tree(const Path& root, TreeContent content,
                                 const std::vector<Path>& left_out = {}, TreeSize limit = {});

// The first `most` entries of a folder, unsorted. The list ends early if it cannot be read.
[[nodiscard]] std::vector<Path> entries_of(const Path& folder, std::size_t most = SIZE_MAX);

// Joins two relative paths, either of which may be empty. The result has no trailing slash.
[[nodiscard]] std::string join_relative(const std::string& folder, std::string name);

[[nodiscard]] std::uintmax_t size_without_holes(const struct stat& file);
[[nodiscard]] std::int64_t to_nanoseconds(const timespec& time);

// Whether `path` is `folder` or lies below it. Links are not resolved.
[[nodiscard]] bool is_within(const Path& path, const Path& folder);

}  // namespace daisyflow
