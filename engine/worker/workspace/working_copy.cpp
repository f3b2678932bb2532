#include "worker/workspace/working_copy.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "store/workspace/snapshot.h"

namespace daisyflow {
namespace {

namespace fs = std::filesystem;

// A program may open ../data/input, which nobody can see beforehand. So the copy lies in as many
// folders as this, which have links to the neighbours of the original's.
constexpr std::size_t mirrored_levels = 3;
constexpr std::size_t most_neighbours = 1000;

Path mirrored_part(const Path& workspace) {
    const Path names = workspace.relative_path();
    const std::vector<Path> parts(names.begin(), names.end());
    Path last;
    for (std::size_t i = parts.size() - std::min(parts.size(), mirrored_levels); i < parts.size();
         ++i)
        last /= parts[i];
    return last;
}

void link_neighbours(Path original, Path copy, const Path& top) {
    while (copy != top) {
        original = original.parent_path();
        copy = copy.parent_path();
        std::error_code error;
        std::size_t count = 0;
        for (fs::directory_iterator entry(original, error), end;
             !error && entry != end && count++ < most_neighbours; entry.increment(error)) {
            std::error_code is_there;
            fs::create_symlink(entry->path(), copy / entry->path().filename(), is_there);
        }
    }
}

// The file beside a copy's folder that says that no task uses it, and what it is a copy of.
std::string free_mark(const Path& original) {
    return std::string(free_copy_mark) + digest_of(original.string());
}

// What differs between a copy and the original as it is now.
Strings out_of_date(const FileTree& tree, const Path& copy) {
    FileStamps stamps = stamps_below(copy);
    std::set<std::string> names;
    for (const auto& [name, entry] : tree.entries) {
        const auto found = stamps.extract(name);
        std::error_code error;
        const bool is_same = found && (entry.kind == TreeEntry::Kind::link
                                           ? fs::read_symlink(copy / name, error) == entry.source
                                           : found.mapped().modified == entry.modified &&
                                                 (found.mapped().mode & (S_IFMT | S_IXUSR)) ==
                                                     (entry.mode & (S_IFMT | S_IXUSR)));
        if (!is_same) names.insert(name);
    }
    for (const auto& [name, stamp] : stamps) names.insert(name);
    return {names.begin(), names.end()};
}

}  // namespace

WorkingCopy::WorkingCopy(const Plan& plan, const RunDirectory& directory, Path original,
                         bool has_remote_writers)
    : original_(std::move(original)) {
    const bool is_of_build = original_ != plan.workspace;
    tree_ = is_of_build
                ? list_tree(original_, TreeContent::copy)
                : list_tree(original_, TreeContent::workspace,
                            {directory.root().parent_path(), Path(plan.scratch).parent_path()});
    is_new_ = !take_over(plan.scratch);
    if (is_new_) {
        // As long as the name of a build's folder, so that paths in its programs can be replaced.
        const std::string start(task_copy_prefix);
        const std::size_t length =
            is_of_build ? original_.parent_path().filename().string().size() : 16;
        folder_ = Path(plan.scratch) / (start + random_hex(length - start.size()));
    }
    path_ = folder_ / (is_of_build ? original_.filename() : mirrored_part(original_));
    copier_.emplace(tree_, path_, original_);
    try {
        if (is_new_) {
            create(plan);
        } else {
            restore(out_of_date(tree_, path_));
        }
    } catch (const SystemError&) {
        remove_tree(folder_);
        throw;
    }
    watch_.emplace(path_, has_remote_writers);
}

// The next task compares it with the original. What is kept may be a hard link to a changed file,
// so those go now.
WorkingCopy::~WorkingCopy() {
    try {
        for (const auto& name : changes_) remove_tree(path_ / name);
        static_cast<void>(open_for_append(folder_.string() + free_mark(original_)));
    } catch (const SystemError&) {
        remove_tree(folder_);
    }
}

bool WorkingCopy::take_over(const Path& scratch) {
    const std::string mark = free_mark(original_);
    const Strings names = list_directory(scratch);
    // Of several tasks that try, only one can remove the mark.
    const auto taken = std::ranges::find_if(names, [&](const std::string& name) {
        return name.ends_with(mark) && ::unlink((scratch / name).c_str()) == 0;
    });
    if (taken == names.end()) return false;
    folder_ = scratch / taken->substr(0, taken->size() - mark.size());
    return true;
}

void WorkingCopy::create(const Plan& plan) {
    make_scratch(plan);
    copier_->copy_all();
    link_neighbours(original_, path_, folder_);
}

const Strings& WorkingCopy::changes() {
    Strings all;
    std::ranges::set_union(changes_, watch_->take(), std::back_inserter(all));
    return changes_ = std::move(all);
}

Strings WorkingCopy::written_above() const {
    Strings names;
    for (Path inner = path_; inner != folder_; inner = inner.parent_path()) {
        std::error_code error;
        for (fs::directory_iterator entry(inner.parent_path(), error), end; !error && entry != end;
             entry.increment(error)) {
            if (entry->path() != inner && !entry->is_symlink(error))
                names.push_back(entry->path().lexically_relative(folder_));
        }
    }
    return names;
}

void WorkingCopy::restore() {
    if (changes_.empty()) return;
    restore(changes_);
    changes_.clear();
    static_cast<void>(watch_->take());
}

void WorkingCopy::restore(const Strings& names) const {
    make_directories(path_);
    std::set<Path> done;
    for (const auto& name : names) {
        // A folder is restored with all that it holds.
        if (!done.contains(Path(name).parent_path())) copier_->restore(name);
        done.insert(name);
    }
}

}  // namespace daisyflow
