#include "worker/workspace/output_file_saving.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "base/units.h"
#include "store/workspace/tree_copy.h"

namespace daisyflow {
namespace {

using Sizes = std::vector<std::pair<std::uintmax_t, std::string>>;

Sizes smallest_first(const Path& root, const Strings& names) {
    Sizes sizes;
    for (const auto& name : names) {
        struct stat status {};
        if (::lstat((root / name).c_str(), &status) == 0 && S_ISREG(status.st_mode) &&
            !contains(Path(name), Path(".git")))
            sizes.emplace_back(std::min(status.st_size, 512 * status.st_blocks), name);
    }
    std::ranges::sort(sizes);
    return sizes;
}

std::string in_bytes(std::uintmax_t bytes) {
    return format_quantity(static_cast<double>(bytes), "B");
}

}  // namespace

KeptFiles keep_files(const Path& root, const Strings& names, const Path& folder, TreeSize limit,
                     bool linked) {
    Sizes sizes = smallest_first(root, names);
    if (sizes.empty()) return {};
    KeptFiles kept;
    std::string why = fmt::format("at most {} files and {} are kept of this one", limit.files,
                                  in_bytes(limit.bytes));
    const Path destination = folder / "workspace";
    try {
        make_directories(folder);
        // Private like the copy, since a script may have written a credential to a file.
        ::mkdir(destination.c_str(), S_IRWXU);
        for (const auto& [bytes, name] : sizes) {
            if (TreeSize{kept.files + 1, kept.bytes + bytes}.exceeds(limit)) break;
            make_directories((destination / name).parent_path());
            if (!linked || ::link((root / name).c_str(), (destination / name).c_str()) != 0)
                copy_sparse_file(root / name, destination / name);
            kept = {kept.files + 1, kept.bytes + bytes};
        }
    } catch (const SystemError& error) {
        remove_tree(destination / sizes.at(kept.files).second);
        why = error.what();
    }
    sizes.erase(sizes.begin(), sizes.begin() + static_cast<std::ptrdiff_t>(kept.files));
    if (sizes.empty()) return kept;

    std::string list;
    for (const auto& [bytes, name] : sizes) list += fmt::format("{}\t{}\n", bytes, printable(name));
    try {
        replace_file(folder / "left-out.txt", list);
    } catch (const SystemError&) {
        // The sentence below still names the largest.
    }
    kept.left_out = fmt::format(
        "of the files written in the workspace, {} ({}){} not kept: {}; write what you need to "
        "$DAISYFLOW_OUTPUT",
        printable(sizes.back().second), in_bytes(sizes.back().first),
        sizes.size() == 1 ? " was" : fmt::format(" and {} more were", sizes.size() - 1), why);
    return kept;
}

}  // namespace daisyflow
