// Durable file operations for a shared file system on which locks may not work. Every function here
// throws SystemError, with the path in the message. Each sees what other hosts have done: it starts
// again after a stale handle, and does not trust a remembered absence.
#pragma once

#include <sys/types.h>

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "base/file_descriptor.h"
#include "base/named_values.h"

namespace daisyflow {

using Path = std::filesystem::path;

// Reads at most `most` bytes from `offset` on. Returns nothing if the file does not exist.
[[nodiscard]] std::optional<std::string> read_if_present(const Path& path, std::size_t offset = 0,
                                                         std::size_t most = std::string::npos);
[[nodiscard]] std::string read_file(const Path& path);

// Creates the file if it does not exist.
[[nodiscard]] Descriptor open_for_append(const Path& path, mode_t mode = 0666);

// Replaces the file atomically: a reader sees the old content or the new, never a part.
void replace_file(const Path& path, std::string_view content, mode_t mode = 0666);

// Creates the file atomically unless it exists. When several processes on any machines call this,
// exactly one gets true, so it serves to claim a piece of work.
[[nodiscard]] bool write_once(const Path& path, std::string_view content);

void make_directories(const Path& path);

// Returns the sorted names without hidden files, or nothing if the folder does not exist.
[[nodiscard]] Strings list_directory(const Path& path);

// Also returns false if the file system reports an error.
[[nodiscard]] bool path_exists(const Path& path);

// For a path that only this host creates or removes. It may answer from the host's cache.
[[nodiscard]] bool own_path_exists(const Path& path);

// Makes this host forget what it remembers about the names on the way to `path`. Call it before
// anything but the functions here uses a path that another host has created, replaced or removed.
void refresh_path(const Path& path);

// Removes as much as it can, including read-only folders. It never throws.
void remove_tree(const Path& path);

// Creates a hidden folder and removes it on destruction.
class TemporaryFolder {
public:
    explicit TemporaryFolder(const Path& parent = "/tmp");
    TemporaryFolder(const TemporaryFolder&) = delete;
    TemporaryFolder& operator=(const TemporaryFolder&) = delete;
    ~TemporaryFolder() { remove_tree(path_); }

    [[nodiscard]] const Path& path() const { return path_; }

private:
    Path path_;
};

}  // namespace daisyflow
