#include "cli/run_argument.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/spelling_suggestion.h"
#include "cli/console_output.h"
#include "store/home_directory.h"

namespace daisyflow::cli {
namespace {

bool is_name_of_run(const std::string& text) {
    return !text.empty() && !means_run_id(text);
}

std::string announced(const NamedRun& run) {
    print_message(run.note);
    return run.id;
}

[[noreturn]] void refuse_unknown_run(const std::string& text, const Plan* like) {
    if (like != nullptr) {
        throw InputError(
            fmt::format("'{}' is no run's id, and no branch or commit with another run of {} in "
                        "{}; `daisyflow list` shows the runs",
                        text, like->workflow, like->lineage.project));
    }
    Strings branches = recent_branches();
    std::erase(branches, text);
    throw InputError(fmt::format(
        "no run in {} starts with '{}', or has that branch or commit in this project; {}",
        home_directory().string(), text,
        branches.empty() || text.find_first_of("0123456789") == 0 ? "`daisyflow list` shows them"
                                                                  : suggestion(text, branches)));
}

bool names_latest_cases(const std::string& text) {
    if (text == "build" || text.find_first_of("*?[@") != std::string::npos) return true;
    const Plan plan = find_run("").read_plan_without_cases();
    return std::ranges::any_of(
               plan.benchmarks,
               [&](const Benchmark& one) { return one.name == text || one.full_name() == text; }) ||
           std::ranges::any_of(plan.builds, [&](const Build& one) {
               return one.id == text || one.id.starts_with(text + '/');
           });
}

RunWanted another_run_like(const Plan& plan) {
    return {RunChoice::complete, &plan, [&plan](const std::string& id) { return id != plan.run; }};
}

// Tries the workflows of `b`, the latest first, until `a` has a run of one.
std::pair<std::string, std::string> runs_of_one_workflow(const std::string& a,
                                                         const std::string& b) {
    std::set<std::string> tried;
    const auto is_untried = [&](const std::string& id) {
        if (tried.empty()) return true;
        const auto summary = run_directory_of(id).read_summary();
        return summary && !tried.contains(summary->workflow);
    };
    std::optional<Plan> first;
    while (const auto later = find_named_run(b, {RunChoice::complete, nullptr, is_untried})) {
        const Plan plan = run_directory_of(later->id).read_plan_without_cases();
        if (const auto earlier = find_named_run(a, another_run_like(plan)))
            return {announced(*earlier), announced(*later)};
        if (!first) first = plan;
        if (!tried.insert(plan.workflow).second) break;
    }
    refuse_unknown_run(first ? a : b, first ? &*first : nullptr);
}

}  // namespace

std::string run_argument(const std::string& text, const RunWanted& wanted) {
    if (!is_name_of_run(text)) return text;
    const auto run = find_named_run(text, wanted);
    if (!run) refuse_unknown_run(text, wanted.like);
    return announced(*run);
}

std::string run_argument_of_logs(const std::string& text, bool has_pattern) {
    if (has_pattern) return run_argument(text, {});
    if (!is_name_of_run(text) || names_latest_cases(text)) return text;
    const auto run = find_named_run(text, {});
    return run ? announced(*run) : text;
}

std::pair<std::string, std::string> run_arguments_of_compare(const std::string& a,
                                                             const std::string& b) {
    const bool is_a_named = is_name_of_run(a);
    const bool is_b_named = is_name_of_run(b);
    if (is_a_named && is_b_named) return runs_of_one_workflow(a, b);
    if (!is_a_named && !is_b_named) return {a, b};
    const Plan other = find_run(is_a_named ? b : a).read_plan_without_cases();
    const std::string id = run_argument(is_a_named ? a : b, another_run_like(other));
    return {is_a_named ? id : other.run, is_a_named ? other.run : id};
}

}  // namespace daisyflow::cli
