#include "worker/build.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "store/build_products.h"
#include "store/sources.h"
#include "store/tree_copy.h"
#include "worker/kept_files.h"
#include "worker/outside_links.h"
#include "worker/stage.h"

namespace daisyflow {
namespace {

// A script such as `test -e solver || cc solver.c` does nothing if the program is there already.
void check_idle_build(const FileTree& sources, const Pairs& parameters, Execution& execution) {
    const auto program = std::ranges::find_if(sources.entries, [](const auto& entry) {
        return entry.second.kind == TreeEntry::Kind::file && is_compiled(entry.second.source);
    });
    if (program == sources.entries.end()) {
        if (!parameters.empty())
            execution.warn(
                "the build wrote no file in the workspace, so its variants are alike there");
        return;
    }
    const std::string problem = fmt::format(
        "the build wrote no file in the workspace, which holds {} from before the submit; if the "
        "build is to make that file, remove it or have git ignore it",
        printable(program->first));
    if (!parameters.empty()) throw Verdict(Status::failed, problem);
    execution.warn(problem);
}

void keep_products(std::size_t index, const Path& workspace, const Strings& written,
                   Execution& execution) {
    TaskContext& task = execution.task();
    const Path output = RunDirectory::build_output(task.attempt, index);
    const KeptFiles kept =
        keep_files(workspace, written, task.directory.root() / output,
                   {most_kept_of_case.files,
                    std::min(most_kept_of_case.bytes, most_kept_of_task - task.kept_bytes)});
    task.kept_bytes += kept.bytes;
    if (kept.files > 0 || !kept.left_out.empty()) execution.result().output = output;
}

}  // namespace

void run_build(std::size_t index, Execution& execution) {
    const TaskContext& task = execution.task();
    const Plan& plan = task.plan;
    const BuildStep& step = plan.build_step;
    const Pairs& parameters = plan.builds.at(index).parameters;
    // A folder for each attempt, since one that Slurm has given up on may still be running.
    const Path directory = Path(plan.scratch) / fmt::format("build-{}-{}", index, task.attempt);
    const Path workspace = workspace_in(plan, directory);
    if (plan.copies_sources() && !path_exists(snapshot_of(plan))) {
        throw Verdict(Status::lost,
                      fmt::format("the copy of the sources in {} is not on {}; it was removed, or "
                                  "does not lie on a file system that the nodes share",
                                  plan.scratch, host_name()));
    }
    make_scratch(plan);
    make_directories(directory);
    execution.result().directory = directory;
    FileTree sources;
    if (plan.copies_sources()) {
        sources = list_tree(snapshot_of(plan), TreeContent::copy);
        TreeCopy(sources, workspace, plan.workspace).copy_all();
    }
    const Stage& stage =
        enter_stage({&step.software, &parameters, workspace, directory, true}, execution);
    if (step.script.empty()) return;

    const FileStamps before = stamps_below(workspace);
    const OutsideLinks links(plan, workspace, sources.outside_links);
    execution.prepare("the build",
                      make_script(stage, step.script, parameters, step.env, execution));
    const Strings written = differences(before, stamps_below(workspace));
    const FileStamps written_outside = links.written();
    note_outside_writes(directory, written_outside);
    if (written.empty() && written_outside.empty() && step.software.conda.empty())
        check_idle_build(sources, parameters, execution);
    keep_products(index, workspace, written, execution);
}

}  // namespace daisyflow
