#include "base/files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "base/error.h"
#include "base/file_streaming.h"
#include "base/shared_file_system.h"
#include "base/text.h"

namespace daisyflow {
namespace {

constexpr std::size_t block_bytes = 1U << 16U;

Descriptor open_afresh(const Path& path, int flags, mode_t mode = 0) {
    return Descriptor(
        call_afresh(path, [&] { return ::open(path.c_str(), flags | O_CLOEXEC, mode); }));
}

// Returns a closed descriptor if the file does not exist.
Descriptor open_at(const Path& path, std::size_t offset) {
    Descriptor file = open_afresh(path, O_RDONLY);
    if (!file.is_open() && (errno == ENOENT || errno == ENOTDIR)) return file;
    if (!file.is_open() ||
        (offset > 0 && ::lseek(file.get(), static_cast<off_t>(offset), SEEK_SET) < 0))
        throw_errno("cannot read " + path.string());
    return file;
}

// Appends at most `most` bytes, and returns false at the end of the file.
bool read_more(const Descriptor& file, const Path& path, std::size_t most, std::string& content) {
    const auto filled = content.size();
    content.resize(filled + most);
    const auto got = ::read(file.get(), &content[filled], most);
    if (got < 0 && errno != EINTR) throw_errno("cannot read " + path.string());
    content.resize(filled + static_cast<std::size_t>(std::max<ssize_t>(got, 0)));
    return got != 0;
}

// A hidden file beside `target`, synced to disk, which is removed on destruction.
class TemporaryFile {
public:
    TemporaryFile(const Path& target, std::string_view content, mode_t mode)
        : TemporaryFile(
              target, [&](const Sink& sink) { sink(content); }, mode) {}
    TemporaryFile(const Path& target, const Producer& produce, mode_t mode)
        : path_(target.parent_path() / (".draft-" + random_hex(16))) {
        try {
            Descriptor file = open_afresh(path_, O_WRONLY | O_CREAT | O_EXCL, mode);
            if (!file.is_open()) throw_errno("cannot write " + target.string());
            write_in_blocks(produce,
                            [&](std::string_view block) { file.write_all(block, target); });
            if (::fdatasync(file.get()) != 0 && errno != EINVAL) {
                throw_errno("cannot write " + target.string());
            }
            file.close(target);
        } catch (...) {
            ::unlink(path_.c_str());
            throw;
        }
    }
    TemporaryFile(const TemporaryFile&) = delete;
    TemporaryFile& operator=(const TemporaryFile&) = delete;
    ~TemporaryFile() { ::unlink(path_.c_str()); }

    [[nodiscard]] const Path& path() const { return path_; }

private:
    Path path_;
};

}  // namespace

std::optional<std::string> read_if_present(const Path& path, std::size_t offset, std::size_t most) {
    std::optional<std::string> content;
    repeat_while_stale([&] {
        content.reset();
        const Descriptor file = open_at(path, offset);
        if (!file.is_open()) return;
        std::string& text = content.emplace();
        for (bool has_more = true; has_more && text.size() < most;)
            has_more = read_more(file, path, std::min(block_bytes, most - text.size()), text);
    });
    return content;
}

LineReader::LineReader(const Path& path, std::size_t offset)
    : path_(path), file_(open_at(path, offset)) {}

std::optional<std::string_view> LineReader::next() {
    auto end = buffer_.find('\n', start_);
    while (end == std::string::npos) {
        buffer_.erase(0, std::exchange(start_, 0));
        const std::size_t searched = buffer_.size();
        if (!file_.is_open() || !read_more(file_, path_, block_bytes, buffer_)) return std::nullopt;
        end = buffer_.find('\n', searched);
    }
    const std::size_t start = std::exchange(start_, end + 1);
    return std::string_view(buffer_).substr(start, end - start);
}

std::string read_file(const Path& path) {
    auto content = read_if_present(path);
    if (!content) throw SystemError("cannot read " + path.string() + ": no such file");
    return std::move(*content);
}

Descriptor open_for_append(const Path& path, mode_t mode) {
    Descriptor file = open_afresh(path, O_WRONLY | O_CREAT | O_APPEND, mode);
    if (!file.is_open()) throw_errno("cannot write " + path.string());
    return file;
}

void replace_file(const Path& path, std::string_view content, mode_t mode) {
    publish(TemporaryFile(path, content, mode).path(), path);
}

void replace_file_with(const Path& path, const Producer& produce) {
    publish(TemporaryFile(path, produce, 0666).path(), path);
}

void write_in_blocks(const Producer& produce, const Sink& destination) {
    std::string block;
    produce([&](std::string_view piece) {
        if (block.size() + piece.size() > block_bytes) {
            destination(block);
            block.clear();
        }
        if (piece.size() > block_bytes) return destination(piece);
        block += piece;
    });
    destination(block);
}

bool write_once(const Path& path, std::string_view content) {
    return publish_once(TemporaryFile(path, content, 0666).path(), path);
}

void make_directories(const Path& path) {
    std::error_code error;
    const int result = call_afresh(path, [&] {
        std::filesystem::create_directories(path, error);
        // A folder exists but cannot be seen if this host remembers it as absent.
        errno = error == std::errc::file_exists ? ENOENT : error.value();
        return error ? -1 : 0;
    });
    if (result != 0) throw SystemError("cannot create " + path.string() + ": " + error.message());
}

Strings list_directory(const Path& path) {
    std::error_code error;
    Strings names = names_in_folder(path, error);
    if (error && error != std::errc::no_such_file_or_directory) {
        throw SystemError("cannot list " + path.string() + ": " + error.message());
    }
    std::erase_if(names, [](const std::string& name) { return name.starts_with('.'); });
    std::sort(names.begin(), names.end());
    return names;
}

bool path_exists(const Path& path) {
    return call_afresh(path, [&] { return ::access(path.c_str(), F_OK); }) == 0;
}

bool own_path_exists(const Path& path) {
    return ::access(path.c_str(), F_OK) == 0;
}

TemporaryFolder::TemporaryFolder(const Path& parent) {
    std::string name = parent / ".daisyflow-XXXXXX";
    if (::mkdtemp(name.data()) == nullptr)
        throw_errno("cannot make a folder in " + parent.string());
    path_ = name;
}

}  // namespace daisyflow
