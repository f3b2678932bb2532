// Finds out which files below a folder were written, made or removed.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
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

// Of `root / name` and all below it, by their paths from `root`. Links are not followed, except
// `root` itself. It stops after `most` entries, having taken those nearest the top.
[[nodiscard]] FileStamps stamps_below(const Path& root, const std::string& name = "",
                                      std::size_t most = std::numeric_limits<std::size_t>::max());

// The names that only one of them has, or whose stamps differ.
[[nodiscard]] Strings differences(const FileStamps& before, const FileStamps& after);

// In a large folder, inotify says where to look, so that a case which writes one file does not pay
// for the other 10,000. It sees only this node's writers; with others, all files are looked at.
class FolderChanges {
public:
    FolderChanges(Path root, bool has_remote_writers);

    // Sorted paths from the root: what has changed since the last call.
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
