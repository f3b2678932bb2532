#include "store/workspace/shared_folder.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>

#include "base/shared_file_system.h"
#include "base/text.h"
#include "store/workspace/snapshot.h"
#include "store/workspace/tree_copy.h"

namespace daisyflow {
namespace {

// Every case checks this many files before and after it runs.
constexpr std::size_t most_checked_files = 2000;

// A backup copies files up to these sizes, so that it survives a step that rewrites them.
constexpr std::uintmax_t largest_copied_file = 16'000'000;
constexpr std::uintmax_t most_copied_bytes = 256'000'000;

// The two prefixes are equally long, so that TreeCopy can replace the paths in programs too.
constexpr const char* shared_prefix = "shared-";
constexpr const char* backup_prefix = "backup-";

Path new_folder_in(const Path& scratch, const char* prefix) {
    Path folder = scratch / (prefix + random_hex(12));
    make_directories(folder);
    return folder;
}

std::string size_and_time_of(const Path& file) {
    struct stat status {};
    if (call_afresh(file, [&] { return ::lstat(file.c_str(), &status); }) != 0) return "absent";
    return fmt::format("{} {}", status.st_size, to_nanoseconds(status.st_mtim));
}

void copy_or_link_files(const Path& from, const Path& to) {
    const FileTree tree = list_tree(from, TreeContent::copy);
    const TreeCopy copier(tree, to, from);
    std::uintmax_t room = most_copied_bytes;
    for (const auto& [name, entry] : tree.entries) {
        if (entry.kind == TreeEntry::Kind::folder) {
            make_directories(to / name);
            continue;
        }
        const auto bytes =
            entry.kind == TreeEntry::Kind::file ? std::filesystem::file_size(entry.source) : 0;
        if (bytes > std::min(room, largest_copied_file) &&
            ::link(entry.source.c_str(), (to / name).c_str()) == 0)
            continue;
        copier.restore(name);
        room -= std::min(room, bytes);
    }
}

// Each name and each stamp ends with a NUL. The files nearest to the top come first.
void write_stamps(const Path& folder, std::size_t most) {
    const FileTree tree = list_tree(folder, TreeContent::copy);
    Strings names;
    for (const auto& [name, entry] : tree.entries) {
        if (entry.kind != TreeEntry::Kind::folder) names.push_back(name);
    }
    std::ranges::stable_sort(names, {},
                             [](const std::string& name) { return std::ranges::count(name, '/'); });
    names.resize(std::min(names.size(), most));
    std::string text;
    for (const auto& name : names)
        text.append(name).append(1, '\0').append(size_and_time_of(folder / name)).append(1, '\0');
    replace_file(folder.string() + ".stamps", text);
}

}  // namespace

Path open_shared_folder(const Plan& plan, const Path& saved) {
    make_scratch(plan);
    if (saved.empty()) return new_folder_in(plan.scratch, shared_prefix);
    // Of several attempts, only one can remove the file.
    const Path origin = saved.string() + ".origin";
    if (const auto name = read_if_present(origin);
        name && ::unlink(origin.c_str()) == 0 && path_exists(Path(plan.scratch) / *name))
        return Path(plan.scratch) / *name;
    Path shared = new_folder_in(plan.scratch, shared_prefix);
    copy_or_link_files(saved, shared);
    return shared;
}

Path save_shared_folder(const Path& shared, bool is_last_step) {
    if (is_last_step) {
        write_stamps(shared, most_checked_files);
        return shared;
    }
    Path backup = new_folder_in(shared.parent_path(), backup_prefix);
    copy_or_link_files(shared, backup);
    write_stamps(backup, SIZE_MAX);
    replace_file(backup.string() + ".origin", shared.filename().string());
    return backup;
}

std::string changed_since_saved(const Path& saved) {
    const Strings fields =
        split(read_if_present(saved.string() + ".stamps").value_or(""), std::string(1, '\0'));
    for (std::size_t i = 0; i + 1 < fields.size(); i += 2) {
        if (size_and_time_of(saved / fields[i]) != fields[i + 1]) return fields[i];
    }
    return "";
}

}  // namespace daisyflow
