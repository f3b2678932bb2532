// Finds out which files below a folder were written, made or removed.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>

#include "base/files.h"

namespace daisyflow {

// What changes when a file is written or replaced.
struct FileStamp {
    std::uint64_t inode = 0;
    std::uint64_t mode = 0;
    std::int64_t size = 0;      // 0 for a folder, like the times
    std::int64_t modified = 0;  // nanoseconds since 1970
    std::int64_t changed = 0;

    bool operator==(const FileStamp&) const = default;
};

using FileStamps = std::map<std::string, FileStamp>;

// Returns the stamps of `root / name` and everything below it, by path relative to `root`. It
// follows no link but `root` itself, goes breadth-first, and stops after `most` entries.
[[nodiscard]] FileStamps stamps_below(const Path& root, const std::string& name = "",
                                      std::size_t most = SIZE_MAX);

// Returns the names that were added, removed or changed.
[[nodiscard]] Strings differences(const FileStamps& before, const FileStamps& after);

// In a large folder, inotify reports which files to check, so that not all are checked after each
// case. It sees only writers on this node, so with remote writers all files are checked.
class FolderChanges {
public:
    FolderChanges(Path root, bool has_remote_writers);

    // Returns the sorted relative paths that have changed since the last call.
    [[nodiscard]] Strings take();

private:
    void watch(const FileStamps& stamps);
    void watch_folder(const std::string& name);
    [[nodiscard]] Strings names_to_look_at();

    Path root_;
    FileStamps stamps_;
    Descriptor inotify_;
    std::map<int, std::string> folders_;  // by watch descriptor
};

}  // namespace daisyflow
