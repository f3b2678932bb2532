#include "submit/file_write_conflicts.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/environment_variables.h"
#include "base/error.h"
#include "base/text.h"
#include "run/job_array_packing.h"
#include "store/home_directory.h"
#include "store/workspace/snapshot.h"
#include "submit/hardcoded_workspace_paths.h"

namespace daisyflow {
namespace {

// The limits for one task's copy, and for the copies of all tasks that may run at once.
constexpr TreeSize most_in_copy{100'000, 2'000'000'000};
constexpr TreeSize most_in_all_copies{2'000'000, 50'000'000'000};

std::size_t tasks_at_once(const Plan& plan) {
    std::vector<std::size_t> tasks(plan.targets.size());
    for (const Batch& batch : forecast_batches(plan)) {
        if (batch.purpose == JobPurpose::measure)
            tasks[plan.shapes[batch.shape].target] += batch.tasks.size();
    }
    std::size_t all = 0;
    for (std::size_t i = 0; i < tasks.size(); ++i) {
        const PartitionPlan& target = plan.targets[i];
        all += std::min<std::size_t>(tasks[i], std::min(target.max_jobs, target.nodes));
    }
    return std::max<std::size_t>(all, 1);
}

// Whether a `cwd`, with an extracted file after it, is something that another task may also use.
bool is_shared(const Benchmark& benchmark, const Case& one, const std::string& file) {
    Pairs known = one.parameters;
    // Any other variable could contain any path, so it counts as a shared one.
    for (const char* name : {"DAISYFLOW_OUTPUT", "DAISYFLOW_WORKSPACE"})
        assign(known, name, std::string("/own"));
    assign(known, "TMPDIR", std::string("/tmp"));
    const Resolver resolve = [&](const std::string& name) {
        const std::string* value = lookup(known, name);
        return std::optional(value != nullptr ? *value : "/" + name);
    };
    Path path = Path("/own") / expand_variables(benchmark.cwd, resolve).text;
    if (!file.empty()) path /= expand_variables(file, resolve).text;
    path = path.lexically_normal();
    const bool is_in_container =
        !benchmark.software.container.empty() && is_within(path, "/workspace");
    const bool is_of_the_node = file.empty() && (path == "/tmp" || path == "/dev/shm");
    return !is_within(path, "/own") && !is_in_container && !is_of_the_node;
}

std::string why_shared(const Plan& plan, const Case& one) {
    const Benchmark& benchmark = plan.benchmark_of(one);
    if (!benchmark.cwd.empty() && is_shared(benchmark, one, ""))
        return fmt::format("the 'cwd' of '{}' lies outside the workspace", benchmark.name);
    for (const Extraction& extraction : benchmark.extract) {
        if (extraction.from == Extraction::From::file && is_shared(benchmark, one, extraction.file))
            return fmt::format(
                "'{}' extracts a figure from a file outside the workspace and "
                "$DAISYFLOW_OUTPUT",
                benchmark.name);
    }
    return "";
}

// This and the next function return the first reason that they find for the tasks to take turns.
std::string keep_benchmarks_in_place(Plan& plan) {
    std::vector<bool> is_run(plan.benchmarks.size());
    for (const Case& one : plan.cases)
        is_run[one.benchmark] = is_run[one.benchmark] || one.skip_reason.empty();
    std::string first;
    for (std::size_t i = 0; i < plan.benchmarks.size(); ++i) {
        Benchmark& benchmark = plan.benchmarks[i];
        if (!is_run[i] || !benchmark.runs_scripts()) continue;
        std::string why = benchmark.in_place ? "has 'in_place'" : why_not_movable(benchmark, plan);
        benchmark.in_place = !why.empty();
        if (why.empty() && plan.copies_sources() && may_write_to_source(benchmark, plan))
            why = "may write to the original workspace";
        if (first.empty() && !why.empty()) first = fmt::format("'{}' {}", benchmark.name, why);
    }
    return first;
}

std::string why_not_copied(PreparedRun& prepared, std::size_t tasks) {
    const Plan& plan = prepared.plan;
    if (std::ranges::none_of(plan.cases, [&](const Case& one) { return plan.works_in_copy(one); }))
        return "";
    const TreeSize limit{std::min(most_in_copy.files, most_in_all_copies.files / tasks),
                         std::min(most_in_copy.bytes, most_in_all_copies.bytes / tasks)};
    FileTree tree = list_workspace(plan, runs_directory(), scratch_directory(), limit);
    if (tree.size.exceeds(limit)) {
        return fmt::format(
            "{} holds more than the {} files or {} MB that each would get a "
            "copy of; keep large data outside it, behind a link",
            plan.workspace, limit.files, limit.bytes / 1'000'000);
    }
    if (plan.copies_sources()) {
        prepared.build_sources = std::move(tree);
        return "";
    }
    const std::string program = program_with_fixed_path(tree, plan.workspace);
    if (program.empty()) return "";
    return fmt::format("the program {} holds the workspace's path; make it in 'steps.build'",
                       printable(program));
}

// With a build, the steps copy the snapshot instead, which has the same limit.
void require_room_for_steps(const Plan& plan) {
    if (plan.steps.empty() || plan.copies_sources() ||
        !list_workspace(plan, runs_directory(), scratch_directory(), most_in_snapshot)
             .size.exceeds(most_in_snapshot))
        return;
    throw InputError(fmt::format(
        "'prepare' and 'finish' run in a copy of {}, which holds more than {} files or "
        "{} GB; move the workflow to its project's folder, or keep large data outside "
        "it, behind a link",
        plan.workspace, most_in_snapshot.files, most_in_snapshot.bytes / 1'000'000'000));
}

}  // namespace

void avoid_file_conflicts(PreparedRun& prepared, Strings& notes) {
    Plan& plan = prepared.plan;
    require_room_for_steps(plan);
    plan.tasks_copy_workspace = true;
    if (plan.local && !plan.copies_sources()) return;
    const std::size_t tasks = plan.local ? 1 : tasks_at_once(plan);
    std::string why = keep_benchmarks_in_place(plan);
    if (std::string in_place = why_not_copied(prepared, tasks); !in_place.empty()) {
        plan.tasks_copy_workspace = false;
        why = std::move(in_place);
    }
    if (plan.local) return;
    for (auto one = plan.cases.begin(); why.empty() && one != plan.cases.end(); ++one) {
        if (one->skip_reason.empty() && plan.benchmark_of(*one).runs_scripts())
            why = why_shared(plan, *one);
    }
    if (why.empty()) return;
    // Any benchmark may write what another reads, and so may other runs in the same workspace.
    const std::string word = plan.copies_sources() ? random_hex(16) : digest_of(plan.workspace);
    for (ResourceGroup& shape : plan.shapes) shape.takes_turns = word;
    if (tasks > 1)
        notes.push_back(fmt::format("The tasks of {} take turns, because {}.", plan.workflow, why));
}

}  // namespace daisyflow
