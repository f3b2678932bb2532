#include "worker/workspace/output_file_saving.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "base/error.h"
#include "base/text.h"
#include "base/units.h"
#include "store/workspace/tree_copy.h"

namespace daisyflow {
namespace {

constexpr TreeSize most_kept_of_case{1000, 100'000'000};
constexpr std::uintmax_t most_kept_of_task = 1'000'000'000;

using Sizes = std::vector<std::pair<std::uintmax_t, std::string>>;

Sizes smallest_first(const Path& root, const Strings& names) {
    Sizes sizes;
    for (const auto& name : names) {
        struct stat status {};
        if (::lstat((root / name).c_str(), &status) == 0 && S_ISREG(status.st_mode) &&
            !contains(Path(name), Path(".git")))
            sizes.emplace_back(size_without_holes(status), name);
    }
    std::ranges::sort(sizes);
    return sizes;
}

std::string in_bytes(std::uintmax_t bytes) {
    return format_quantity(static_cast<double>(bytes), "B");
}

}  // namespace

KeptFiles keep_files(const Path& root, const Strings& names, const Path& folder,
                     KeepOptions options, std::uintmax_t& task_bytes) {
    Sizes sizes = smallest_first(root, names);
    if (sizes.empty()) return {};
    const std::uintmax_t most = options.has_failed ? most_kept_of_task : most_kept_of_case.bytes;
    const TreeSize limit{most_kept_of_case.files, std::min(most, most_kept_of_task - task_bytes)};
    KeptFiles kept;
    std::string why = fmt::format("at most {} files and {} are kept of this one", limit.files,
                                  in_bytes(limit.bytes));
    const Path destination = folder / "workspace";
    try {
        make_directories(folder);
        // The folder is private, since a script may have written a credential to a file.
        ::mkdir(destination.c_str(), S_IRWXU);
        for (const auto& [bytes, name] : sizes) {
            if (TreeSize{kept.files + 1, kept.bytes + bytes}.exceeds(limit)) break;
            make_directories((destination / name).parent_path());
            // The folder is new, so EEXIST means that NFS has repeated the request.
            if (!options.may_link ||
                (::link((root / name).c_str(), (destination / name).c_str()) != 0 &&
                 errno != EEXIST))
                copy_sparse_file(root / name, destination / name);
            kept = {kept.files + 1, kept.bytes + bytes};
        }
    } catch (const SystemError& error) {
        remove_tree(destination / sizes.at(kept.files).second);
        why = error.what();
    }
    task_bytes += kept.bytes;
    sizes.erase(sizes.begin(), sizes.begin() + static_cast<std::ptrdiff_t>(kept.files));
    if (sizes.empty()) return kept;

    std::string list;
    for (const auto& [bytes, name] : sizes) list += fmt::format("{}\t{}\n", bytes, printable(name));
    try {
        replace_file(folder / "left-out.txt", list);
    } catch (const SystemError&) {
        // The warning below still names the largest file.
    }
    kept.left_out = fmt::format(
        "of the files written in the workspace, {} ({}){} not kept: {}; write what you need to "
        "$DAISYFLOW_OUTPUT",
        printable(sizes.back().second), in_bytes(sizes.back().first),
        sizes.size() == 1 ? " was" : fmt::format(" and {} more were", sizes.size() - 1), why);
    return kept;
}

}  // namespace daisyflow
