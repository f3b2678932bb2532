#include "store/workspace/snapshot.h"

#include <fmt/core.h>
#include <sys/stat.h>

#include <cerrno>

#include "base/error.h"
#include "base/regex_and_glob.h"
#include "store/git/checkout_status.h"
#include "store/workspace/stale_build_products.h"
#include "store/workspace/tree_copy.h"

namespace daisyflow {

Path workspace_of(const Path& workflow_file) {
    Path folder =
        std::filesystem::canonical(std::filesystem::absolute(workflow_file).parent_path());
    for (Path above = folder; above.has_relative_path(); above = above.parent_path()) {
        if (is_checkout(above)) return above;
    }
    return folder;
}

FileTree list_workspace(const Plan& plan, const Path& runs, const Path& scratches, TreeSize limit) {
    return list_tree(plan.workspace,
                     plan.copies_sources() ? TreeContent::sources : TreeContent::workspace,
                     {runs, scratches}, limit);
}

void make_scratch(const Plan& plan) {
    make_directories(Path(plan.scratch).parent_path());
    if (::mkdir(plan.scratch.c_str(), S_IRWXU) != 0 && errno != EEXIST)
        throw_errno("cannot create " + plan.scratch);
}

Path snapshot_of(const Plan& plan) {
    return Path(plan.scratch) / "snapshot";
}

void remove_task_copies(const Plan& plan) {
    for (const auto& name : list_directory(plan.scratch)) {
        const auto mark = name.find(free_copy_mark);
        if (!name.starts_with(task_copy_prefix) || mark == std::string::npos) continue;
        remove_tree(Path(plan.scratch) / name.substr(0, mark));
        remove_tree(Path(plan.scratch) / name);
    }
}

void take_snapshot(const Plan& plan, const Path& runs, std::optional<FileTree> listed) {
    constexpr TreeSize limit = most_in_snapshot;
    FileTree sources = listed ? std::move(*listed)
                              : list_workspace(plan, runs, Path(plan.scratch).parent_path(), limit);
    if (sources.size.exceeds(limit)) {
        throw InputError(
            fmt::format("a build runs in a copy of {}, which holds more than {} files or {} GB; "
                        "move the workflow to its project's folder, or have git ignore the data "
                        "and reach it through $DAISYFLOW_SOURCE, not through a link",
                        plan.workspace, limit.files, limit.bytes / 1'000'000'000));
    }
    Strings options = names_of(plan.builds.at(0).parameters);
    add_all_new(options, names_of(plan.build_step.env));
    Pattern(R"((\w+)=)").for_each_match(plan.build_step.script, [&](std::string_view name) {
        options.emplace_back(name);
    });
    backdate_build_products(sources, options);
    make_scratch(plan);
    TreeCopy(sources, snapshot_of(plan)).copy_all();
}

}  // namespace daisyflow
