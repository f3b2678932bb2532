// Durable files on a file system that is shared between machines and whose locks may not work.
// Everything here throws SystemError, with the path in the message.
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

// At most `most` bytes from `offset` on; nothing if there is no such file.
[[nodiscard]] std::optional<std::string> read_if_present(const Path& path, std::size_t offset = 0,
                                                         std::size_t most = std::string::npos);
[[nodiscard]] std::string read_file(const Path& path);

// Creates the file if need be.
[[nodiscard]] Descriptor open_for_append(const Path& path, mode_t mode = 0666);

// A reader sees the old content or the new, never a part.
void replace_file(const Path& path, std::string_view content, mode_t mode = 0666);

// Creates the file whole unless it exists. Of several callers on any machines, exactly one gets
// true: this is how something is claimed.
[[nodiscard]] bool write_once(const Path& path, std::string_view content);

void make_directories(const Path& path);

// Sorted, without hidden files; empty if there is no such folder.
[[nodiscard]] Strings list_directory(const Path& path);

// False also where the answer cannot be had.
[[nodiscard]] bool path_exists(const Path& path);

// As much as can be removed, read-only folders too; never throws.
void remove_tree(const Path& path);

// A new, hidden folder that goes when this does.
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
