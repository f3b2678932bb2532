#include "run/file_sharing.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/environment.h"
#include "base/text.h"
#include "run/packing.h"
#include "store/home.h"
#include "store/sources.h"

namespace daisyflow {
namespace {

// Of one task's copy, and of the copies of all the tasks that may run at once.
constexpr TreeSize most_in_copy{100'000, 2'000'000'000};
constexpr TreeSize most_in_all_copies{2'000'000, 50'000'000'000};

std::size_t tasks_at_once(const Plan& plan) {
    std::vector<std::size_t> tasks(plan.targets.size());
    for (const Batch& batch : forecast_batches(plan)) {
        if (batch.purpose == Purpose::measure)
            tasks[plan.shapes[batch.shape].target] += batch.tasks.size();
    }
    std::size_t all = 0;
    for (std::size_t i = 0; i < tasks.size(); ++i) {
        const Target& target = plan.targets[i];
        all += std::min<std::size_t>(tasks[i], std::min(target.max_jobs, target.nodes));
    }
    return std::max<std::size_t>(all, 1);
}

// Without a build, such a benchmark would reach some files in the copy and others in the original.
bool names_workspace(const Benchmark& benchmark, const Plan& plan) {
    std::string text =
        join({benchmark.command, benchmark.setup, benchmark.teardown, benchmark.cwd}, "\n");
    for (const auto& [name, value] : benchmark.env) text += '\n' + value;
    for (const Extraction& extraction : benchmark.extract) text += '\n' + extraction.file;
    Strings spellings{"DAISYFLOW_SOURCE", plan.workspace};
    if (const Path home = variable("HOME"); !home.empty() && is_within(plan.workspace, home)) {
        const std::string rest =
            plan.workspace.substr(std::min(home.string().size(), plan.workspace.size()));
        for (const char* start : {"$HOME", "${HOME}", "~"}) spellings.push_back(start + rest);
    }
    return std::ranges::any_of(
        spellings, [&](const std::string& name) { return text.find(name) != std::string::npos; });
}

// Whether a `cwd`, with an extracted file after it, is something that another task may also use.
bool is_shared(const Benchmark& benchmark, const Case& one, const std::string& file) {
    Pairs known = one.parameters;
    // Any other variable may hold any path, and stands for one that is shared.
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
    if (benchmark.in_place)
        return fmt::format("'{}' has 'in_place', or names the workspace by its path",
                           benchmark.name);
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

}  // namespace

std::string separate_files(Plan& plan) {
    plan.tasks_copy_workspace = true;
    if (!plan.copies_sources() && !plan.local) {
        for (Benchmark& benchmark : plan.benchmarks)
            benchmark.in_place = benchmark.in_place || names_workspace(benchmark, plan);
    }
    const std::size_t tasks = plan.local ? 1 : tasks_at_once(plan);
    std::string why;
    if (std::ranges::any_of(plan.cases, [&](const Case& one) { return plan.works_in_copy(one); })) {
        const TreeSize limit{std::min(most_in_copy.files, most_in_all_copies.files / tasks),
                             std::min(most_in_copy.bytes, most_in_all_copies.bytes / tasks)};
        plan.tasks_copy_workspace =
            !list_workspace(plan, runs_directory(), scratch_directory(), limit).size.exceeds(limit);
        if (!plan.tasks_copy_workspace) {
            why = fmt::format(
                "{} holds more than the {} files or {} MB that each would get a "
                "copy of; keep large data outside it, behind a link",
                plan.workspace, limit.files, limit.bytes / 1'000'000);
        }
    }
    if (plan.local) return "";
    for (auto one = plan.cases.begin(); why.empty() && one != plan.cases.end(); ++one) {
        if (one->skip_reason.empty() && plan.benchmark_of(*one).runs_scripts())
            why = why_shared(plan, *one);
    }
    if (why.empty()) return "";
    // Any benchmark may write what another reads; and so may other runs in the same workspace.
    const std::string word = plan.copies_sources() ? random_hex(16) : digest_of(plan.workspace);
    for (Shape& shape : plan.shapes) shape.takes_turns = word;
    return tasks == 1 ? ""
                      : fmt::format("The tasks of {} take turns, because {}.", plan.workflow, why);
}

}  // namespace daisyflow
