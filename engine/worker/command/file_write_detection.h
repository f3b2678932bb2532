// Tells a file that was written again with the same content from one that was only touched.
//
// inotify reports this for writers on this node. Each watch ends at its first event, so it does not
// slow the command down. For writers on other nodes the file's times decide: a write sets
// mtime and ctime to the same value, while `touch` also sets atime.
#pragma once

#include <cstdint>
#include <optional>
#include <utility>

#include "base/files.h"

namespace daisyflow {

struct FileTimes {
    using Time = std::pair<std::int64_t, std::uint32_t>;  // seconds and nanoseconds

    bool is_regular = false;
    std::uint64_t inode = 0;
    Time created;  // zero where the file system does not keep it
    Time accessed;
    Time modified;
    Time status_changed;
};

// These return nothing and set errno if the file cannot be examined.
[[nodiscard]] std::optional<FileTimes> times_of(const Path& file);
[[nodiscard]] std::optional<FileTimes> times_of(const Descriptor& file);

// Whether the times show a write, or a new file in place of the old one.
[[nodiscard]] bool times_show_write(const FileTimes& before, const FileTimes& after);

class WriteWatch {
public:
    // Returns once a write would change the file's time.
    explicit WriteWatch(const Path& file);

    // `now` must have been taken before the file was read, which may change its atime.
    [[nodiscard]] bool was_written(const FileTimes& now) const;

private:
    FileTimes before_;
    Descriptor writes_;
    Descriptor touches_;
};

}  // namespace daisyflow
