#include "store/workspace/file_listing.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/shared_file_system.h"
#include "base/text.h"
#include "store/git/checkout_status.h"

namespace daisyflow {
namespace {

namespace fs = std::filesystem;
using Kind = TreeEntry::Kind;

// Anything larger behind a link is assumed to be input data, which copies may share.
constexpr TreeSize most_behind_link{1000, 100'000'000};

// These hold the compiler and the options of an earlier build, which would override a variant's.
const Strings configured_state{"CMakeCache.txt", "CMakeFiles", "meson-private"};

// A submodule is listed as its folder.
Strings files_of_checkout(const Path& folder, Strings selection) {
    constexpr double seconds = 600;
    if (!find_program("git")) {
        throw SystemError(fmt::format(
            "{} is a git checkout, and git is needed to copy it; install git", folder.string()));
    }
    selection.insert(selection.begin(), {"ls-files", "-z"});
    const CapturedProcess git = run_git(std::move(selection), folder, seconds);
    if (!git.outcome.succeeded()) {
        throw SystemError(fmt::format("cannot list the sources: git {} in {}\n{}",
                                      git.outcome.describe(), folder.string(),
                                      last_lines(git.errors)));
    }
    return split(git.output, {"\0", 1});
}

Path resolved(const Path& path) {
    std::error_code error;
    const Path real = fs::weakly_canonical(path, error);
    return error ? path.lexically_normal() : real;
}

// Whether a program or script refers to its parent folder, as with $ORIGIN/../lib.
bool looks_upwards(const std::pair<const std::string, TreeEntry>& named) {
    const TreeEntry& entry = named.second;
    if (entry.kind != Kind::file || (entry.mode & S_IXUSR) == 0) return false;
    const std::string start = read_if_present(entry.source, 0, 1U << 20U).value_or("");
    return start.find(start.starts_with("#!") ? "/.." : "$ORIGIN/..") != std::string::npos;
}

class Lister {
public:
    Lister(const Path& root, TreeContent content, const std::vector<Path>& left_out, TreeSize limit)
        : root_(resolved(root)), content_(content), limit_(limit) {
        for (const Path& folder : left_out) {
            // A workspace that lies inside such a folder is still to be copied.
            if (!is_within(root_, resolved(folder))) left_out_.push_back(resolved(folder));
        }
    }

    FileTree list() && {
        add_content(root_, "");
        // The target of a link is part of the sources, even if git ignores it.
        while (!linked_.empty()) {
            const std::string name = linked_.extract(linked_.begin()).value();
            add(root_ / name, name);
        }
        return std::move(tree_);
    }

private:
    void add_content(const Path& folder, const std::string& name) {
        if (content_ == TreeContent::sources && is_checkout(folder)) {
            for (const auto& file : files_of_checkout(folder, {"--cached"}))
                add(folder / file, join_relative(name, file), true);
            for (const auto& file : files_of_checkout(folder, {"--others", "--exclude-standard"}))
                add(folder / join_relative("", file), join_relative(name, file));
            return;
        }
        std::error_code error;
        // A huge folder is not read to its end. The product may wrap around.
        const std::size_t most = std::max(limit_.files, 2 * limit_.files);
        for (const auto& inner : names_in_folder(folder, error, most))
            add(folder / inner, join_relative(name, inner));
        if (error && content_ != TreeContent::workspace)
            throw SystemError(fmt::format("cannot list {}: {}", folder.string(), error.message()));
    }

    // git lists files without their folders.
    void add_parents(const std::string& name) {
        const std::string parent = Path(name).parent_path();
        struct stat status {};
        if (parent.empty() || tree_.entries.contains(parent)) return;
        add_parents(parent);
        const bool is_known = ::stat((root_ / parent).c_str(), &status) == 0;
        tree_.entries[parent] = {Kind::folder, "", is_known ? status.st_mode : S_IRWXU};
    }

    [[nodiscard]] bool is_left_out(const Path& path, bool is_in_git) const {
        const auto holds_it = [&](const Path& folder) { return is_within(path, folder); };
        if (std::ranges::any_of(left_out_, holds_it)) return true;
        if (content_ != TreeContent::sources || is_in_git) return false;
        const Path inside = path.lexically_relative(root_);
        return std::ranges::any_of(
            inside, [](const Path& part) { return contains(configured_state, part.string()); });
    }

    void add(const Path& path, const std::string& name, bool is_in_git = false) {
        struct stat status {};
        if (tree_.size.exceeds(limit_) || tree_.entries.contains(name) ||
            is_left_out(path, is_in_git) || is_removed_name(path.filename().native()) ||
            call_afresh(path, [&] { return ::lstat(path.c_str(), &status); }) != 0)
            return;
        add_parents(name);
        if (S_ISLNK(status.st_mode)) {
            add_link(path, name, is_in_git);
        } else if (S_ISREG(status.st_mode) && is_readable(path)) {
            put(name,
                {Kind::file, path, status.st_mode, to_nanoseconds(status.st_mtim), is_in_git});
            tree_.size.bytes += size_without_holes(status);
        } else if (S_ISDIR(status.st_mode) && !holds_git_objects(name)) {
            put(name, {Kind::folder, "", status.st_mode});
            add_content(path, name);
        } else if (content_ == TreeContent::workspace) {
            put(name, {Kind::link, path});
        }
    }

    // A workspace may hold other people's files, which its commands could not read either.
    [[nodiscard]] bool is_readable(const Path& file) const {
        return content_ != TreeContent::workspace ||
               call_afresh(file, [&] { return ::access(file.c_str(), R_OK); }) == 0;
    }

    // git's objects can be large and are never changed, so a copy links to them.
    [[nodiscard]] bool holds_git_objects(const std::string& name) const {
        return content_ == TreeContent::workspace &&
               (name.ends_with("/objects") || name.ends_with("/lfs")) &&
               contains(Path(name), Path(".git"));
    }

    void add_link(const Path& path, const std::string& name, bool is_in_git) {
        std::error_code gone;
        const Path link = fs::read_symlink(path, gone);
        if (gone) return;
        const Path folder = Path(name).parent_path();
        if (link.is_relative() && *(folder / link).lexically_normal().begin() != ".." &&
            (followed_.empty() || is_within(resolved(path), followed_.back()))) {
            put(name, {Kind::link, link});
            return;
        }
        const Path target = resolved(path.parent_path() / link);
        if (is_within(target, root_) && !is_left_out(target, true)) {
            put(name, {Kind::link, target.lexically_relative(root_ / folder)});
            if (target != root_) linked_.insert(target.lexically_relative(root_));
        } else if (is_worth_copying(target)) {
            followed_.push_back(target);
            add(target, name, is_in_git);
            followed_.pop_back();
        } else {
            put(name, {Kind::link, link.is_absolute() ? link : target});
            tree_.outside_links.push_back(name);
        }
    }

    // A link to another file system is kept, since it may be there to measure that file system. So
    // is a link to a program, which may find its libraries relative to its own path.
    [[nodiscard]] bool is_worth_copying(const Path& target) const {
        struct stat status {};
        struct stat of_root {};
        const auto is_above = [&](const Path& folder) { return is_within(folder, target); };
        if (content_ == TreeContent::copy || is_above(root_) || is_left_out(target, true) ||
            std::ranges::any_of(followed_, is_above) || ::stat(target.c_str(), &status) != 0 ||
            ::stat(root_.c_str(), &of_root) != 0 || status.st_dev != of_root.st_dev ||
            ::access(target.c_str(), R_OK | W_OK) != 0)
            return false;
        if (S_ISREG(status.st_mode))
            return (status.st_mode & S_IXUSR) == 0 &&
                   static_cast<std::uintmax_t>(status.st_size) <= most_behind_link.bytes;
        try {
            if (!S_ISDIR(status.st_mode)) return false;
            const FileTree tree = list_tree(target, TreeContent::copy, {}, most_behind_link);
            return !tree.size.exceeds(most_behind_link) &&
                   std::ranges::none_of(tree.entries, looks_upwards);
        } catch (const SystemError&) {
            return false;  // a part of it cannot be read
        }
    }

    void put(const std::string& name, TreeEntry entry) {
        tree_.entries[name] = std::move(entry);
        ++tree_.size.files;
    }

    Path root_;
    TreeContent content_;
    TreeSize limit_;
    std::vector<Path> left_out_;
    std::vector<Path> followed_;    // the targets of the links whose content is being listed
    std::set<std::string> linked_;  // the entries that links lead to
    FileTree tree_;
};

}  // namespace

FileTree list_tree(const Path& root, TreeContent content, const std::vector<Path>& left_out,
                   TreeSize limit) {
    return Lister(root, content, left_out, limit).list();
}

std::vector<Path> entries_of(const Path& folder, std::size_t most) {
    std::error_code error;
    const Strings names = names_in_folder(folder, error, most);
    std::vector<Path> entries;
    entries.reserve(names.size());
    for (const auto& name : names) entries.push_back(folder / name);
    return entries;
}

std::string join_relative(const std::string& folder, std::string name) {
    if (name.ends_with('/')) name.pop_back();
    return folder.empty() || name.empty() ? folder + name : folder + "/" + name;
}

std::uintmax_t size_without_holes(const struct stat& file) {
    return std::min<std::uintmax_t>(file.st_size, 512 * file.st_blocks);
}

std::int64_t to_nanoseconds(const timespec& time) {
    return time.tv_sec * 1'000'000'000 + time.tv_nsec;
}

bool is_within(const Path& path, const Path& folder) {
    return (path / "").native().starts_with((folder / "").native());
}

}  // namespace daisyflow
