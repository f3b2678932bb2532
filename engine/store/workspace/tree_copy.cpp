#include "store/workspace/tree_copy.h"

#include <fcntl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <functional>
#include <utility>

#include "base/error.h"
#include "base/file_streaming.h"
#include "base/regex_and_glob.h"
#include "base/shared_file_system.h"
#include "process/signals.h"
#include "store/workspace/absolute_path_search.h"

namespace daisyflow {
namespace {

namespace fs = std::filesystem;

// A larger file is data, and is not searched for paths.
constexpr off_t most_searched_bytes = 256 << 20;
constexpr off_t chunk_bytes = 16 << 20;

void stop_if_requested() {
    if (stop_requested()) throw SystemError("the copying of the workspace was interrupted");
}

// Returns a closed descriptor if the file does not exist.
Descriptor open_source(const Path& path, struct stat& status) {
    Descriptor file(
        call_afresh(path, [&] { return ::open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC); }));
    if (file.is_open() ? ::fstat(file.get(), &status) != 0 : errno != ENOENT)
        throw_errno("cannot read " + path.string());
    return file;
}

// Starts again if another host replaces the file that `copy` reads.
void copy_until_whole(const Path& target, const std::function<void()>& copy) {
    bool is_repeat = false;
    repeat_while_stale([&] {
        if (std::exchange(is_repeat, true)) ::unlink(target.c_str());
        copy();
    });
}

Descriptor create_file(const Path& path, mode_t mode) {
    Descriptor file(
        ::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR));
    if (!file.is_open()) throw_errno("cannot write " + path.string());
    ::fchmod(file.get(), mode & ACCESSPERMS);
    return file;
}

void copy_data(const Descriptor& from, const Descriptor& to, off_t size, const std::string& name,
               bool may_stop) {
    const auto seek = [&](off_t at, int kind) {
        const off_t found = ::lseek(from.get(), at, kind);
        if (found < 0 && errno != ENXIO) throw_errno("cannot copy to " + name);
        return found < 0 ? size : found;
    };
    for (off_t at = 0; (at = seek(at, SEEK_DATA)) < size;) {
        const off_t end = std::min({seek(at, SEEK_HOLE), at + chunk_bytes, size});
        if (may_stop) stop_if_requested();
        ::lseek(to.get(), at, SEEK_SET);
        const auto sent = ::sendfile(to.get(), from.get(), &at, static_cast<size_t>(end - at));
        if (sent < 0 && errno != EINTR) throw_errno("cannot write " + name);
        if (sent == 0) break;  // the file has shrunk
    }
    if (::ftruncate(to.get(), size) != 0) throw_errno("cannot write " + name);
}

// Only files that control the build are rewritten, since other sources may be checksummed.
bool steers_build(const std::string& name, const TreeEntry& entry) {
    static const Pattern names(
        R"((?i)(^|/)((gnu)?makefile|make\.|config\.|cmakelists)[^/]*$|\.(mk|make|cmake|ninja|sh|py|pc|la|cfg|conf|toml)$)");
    return (entry.mode & S_IXUSR) != 0 || names.found_in(name);
}

bool is_in_comment(std::string_view text, std::size_t at) {
    constexpr std::size_t longest_comment = 1000;
    const std::size_t from = at - std::min(at, longest_comment);
    const auto newline = text.substr(from, at - from).rfind('\n');
    if (newline == std::string_view::npos && from > 0) return false;
    return text.substr(newline == std::string_view::npos ? 0 : from + newline + 1)
        .starts_with("# ");
}

}  // namespace

TreeCopy::TreeCopy(const FileTree& tree, Path destination, const Path& original, Rewrite rewrite)
    : tree_(&tree), destination_(std::move(destination)), rewrite_(rewrite) {
    if (!original.has_relative_path()) return;
    replacements_.emplace_back(original, destination_);
    std::error_code error;
    const Path real = fs::weakly_canonical(original, error);
    if (!error && real != original)
        replacements_.emplace_back(real, fs::weakly_canonical(destination_, error));
}

void TreeCopy::copy_all() const {
    make_directories(destination_);
    for (const auto& [name, entry] : tree_->entries) copy_entry(name, entry);
}

void TreeCopy::restore(const std::string& name) const {
    remove_tree(destination_ / name);
    const auto& entries = tree_->entries;
    const auto found = entries.find(name);
    if (found == entries.end()) return;
    make_directories((destination_ / name).parent_path());
    copy_entry(name, found->second);
    const std::string inside = name + "/";
    for (auto entry = entries.lower_bound(inside);
         entry != entries.end() && entry->first.starts_with(inside); ++entry)
        copy_entry(entry->first, entry->second);
}

void TreeCopy::copy_entry(const std::string& name, const TreeEntry& entry) const {
    stop_if_requested();
    const std::string target = destination_ / name;
    if (entry.kind == TreeEntry::Kind::file)
        return copy_until_whole(target, [&] { copy_file(name, entry); });
    const bool is_link = entry.kind == TreeEntry::Kind::link;
    if ((is_link ? ::symlink(entry.source.c_str(), target.c_str())
                 : ::mkdir(target.c_str(), (entry.mode & ACCESSPERMS) | S_IRWXU)) == 0)
        return;
    // NFS repeats a request whose reply was lost, and then finds what the first one has made.
    const int failure = errno;
    std::error_code error;
    refresh_path(target);
    if (failure == EEXIST && (is_link ? fs::read_symlink(target, error) == entry.source
                                      : fs::is_directory(fs::symlink_status(target, error))))
        return;
    errno = failure;
    throw_errno("cannot create " + target);
}

void TreeCopy::copy_file(const std::string& name, const TreeEntry& entry) const {
    const std::string target = destination_ / name;
    struct stat status {};
    const Descriptor from = open_source(entry.source, status);
    if (!from.is_open()) return;  // it was removed since it was listed
    Descriptor to = create_file(target, entry.mode);

    const bool may_change =
        !replacements_.empty() && (rewrite_ == Rewrite::all_files || steers_build(name, entry));
    std::string content(may_change ? std::min<off_t>(status.st_size, 4096) : 0, '\0');
    const auto got = ::pread(from.get(), content.data(), content.size(), 0);
    if (got < 0) throw_errno("cannot read " + entry.source);
    content.resize(got);
    const bool is_program = content.starts_with("\177ELF");
    const bool is_searched = !content.empty() && status.st_size <= most_searched_bytes &&
                             (is_program || !contains(content, '\0'));
    if (is_searched && std::ssize(content) < status.st_size) content = read_file(entry.source);
    if (is_searched && replace_paths(content, is_program || contains(content, '\0'))) {
        to.write_all(content, target);
    } else {
        copy_data(from, to, status.st_size, target, true);
    }
    constexpr std::int64_t second = 1'000'000'000;
    const std::int64_t fraction = (entry.modified % second + second) % second;
    const std::array<timespec, 2> times{
        {{0, UTIME_OMIT}, {(entry.modified - fraction) / second, fraction}}};
    ::futimens(to.get(), times.data());
    to.close(target);
}

bool TreeCopy::is_in_copy(const std::string& original, std::string_view rest) const {
    const std::string path(rest);
    std::string name = Path(path).relative_path().lexically_normal();
    if (name.ends_with('/')) name.pop_back();
    return name.empty() || tree_->entries.contains(name) || !path_exists(original + path);
}

bool TreeCopy::replace_paths(std::string& content, bool must_keep_length) const {
    bool has_changed = false;
    for (const auto& [from, to] : replacements_) {
        if (must_keep_length && from.size() != to.size()) continue;
        std::string replaced;
        std::size_t done = 0;
        for (const PathMention& mention : find_mentions(content, from)) {
            if (!is_in_copy(from, mention.rest) ||
                (!must_keep_length && is_in_comment(content, mention.start)))
                continue;
            replaced.append(content, done, mention.start - done).append(to);
            done = mention.start + from.size();
        }
        if (done == 0) continue;
        content = std::move(replaced.append(content, done));
        has_changed = true;
    }
    return has_changed;
}

void copy_sparse_file(const Path& from, const Path& to) {
    copy_until_whole(to, [&] {
        struct stat status {};
        const Descriptor source = open_source(from, status);
        if (!source.is_open()) throw_errno("cannot read " + from.string());
        Descriptor copy = create_file(to, status.st_mode);
        copy_data(source, copy, status.st_size, to, false);
        copy.close(to);
    });
}

}  // namespace daisyflow
