#include "submit/unmatched_selection.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/spelling_suggestion.h"
#include "base/text.h"
#include "workflow/case_filter.h"
#include "workflow/parameter_overrides.h"

namespace daisyflow {
namespace {

std::vector<const Benchmark*> benchmarks_in(const std::vector<PreparedRun>& runs) {
    std::vector<const Benchmark*> benchmarks;
    for (const PreparedRun& run : runs) {
        for (const BenchmarkDefinition& definition : run.source.workflow->definitions)
            benchmarks.push_back(&definition.benchmark);
    }
    return benchmarks;
}

std::string tag_as_typed(const std::string& name, const std::string& value) {
    return value.empty() ? name : name + "=" + value;
}

void require_tag(const std::vector<const Benchmark*>& benchmarks, const std::string& name,
                 const std::string& value) {
    std::set<std::string> known;
    std::set<std::string> with_name;
    for (const Benchmark* benchmark : benchmarks) {
        if (has_tag(*benchmark, name, value)) return;
        for (const auto& [other, own] : benchmark->tags) {
            if (other == name) with_name.insert(tag_as_typed(other, own));
            known.insert(tag_as_typed(other, value.empty() ? "" : own));
        }
    }
    if (!with_name.empty()) known = std::move(with_name);
    const std::string typed = tag_as_typed(name, value);
    throw InputError(fmt::format("--tag '{}': no benchmark has this tag; {}", typed,
                                 known.empty() ? "give some 'tags', or use --only"
                                               : suggestion(typed, {known.begin(), known.end()})));
}

// --set n=1,m=2 would give n the value "m=2".
void refuse_joined_settings(const std::string& name, const Strings& values,
                            const std::set<std::string>& known) {
    if (values.empty() || contains(values.front(), '=')) return;
    for (const auto& value : values) {
        if (!contains(value, '=') || !known.contains(value.substr(0, value.find('=')))) continue;
        throw InputError(fmt::format(
            "--set {0}: '{1}' would be a value of '{0}'; give each parameter its own --set", name,
            shortened(printable(value), 40)));
    }
}

}  // namespace

void require_known_names(const std::vector<PreparedRun>& runs, const CaseSelection& selection) {
    for (const auto& [name, value] : selection.tags) require_tag(benchmarks_in(runs), name, value);
    if (selection.overrides.empty()) return;
    std::set<std::string> known;
    for (const PreparedRun& run : runs) {
        for (auto& name : parameter_names_of(*run.source.workflow)) known.insert(std::move(name));
    }
    for (const auto& [name, values] : selection.overrides) {
        refuse_joined_settings(name, values, known);
        if (known.contains(name)) continue;
        for (const Benchmark* benchmark : benchmarks_in(runs)) {
            if (lookup(benchmark->env, name) == nullptr) continue;
            throw InputError(fmt::format(
                "--set: '{}' is under 'env', and only a parameter can be set; move it to a "
                "'matrix', which also gives it to the scripts as a variable",
                name));
        }
        throw InputError(fmt::format("--set: no matrix has the parameter '{}'; {}", name,
                                     known.empty()
                                         ? "add it to a benchmark's 'matrix'"
                                         : suggestion(name, {known.begin(), known.end()})));
    }
}

void require_selected_cases(const std::vector<PreparedRun>& runs, const CaseSelection& selection) {
    const auto benchmarks = benchmarks_in(runs);
    const auto require_match = [&](const char* flag, const std::string& pattern) {
        for (const PreparedRun& run : runs) {
            if (run.source.matched_patterns.contains(pattern)) return;
        }
        Strings names;
        names.reserve(benchmarks.size());
        for (const Benchmark* benchmark : benchmarks) names.push_back(benchmark->full_name());
        throw InputError(
            fmt::format("{} '{}' selects no case; {}", flag, pattern, suggestion(pattern, names)));
    };
    for (const auto& pattern : selection.only) require_match("--only", pattern);
    for (const auto& pattern : selection.excluded) {
        // A benchmark may be excluded although it has no case on the chosen partitions.
        const auto is_named = [&](const Benchmark* benchmark) {
            return pattern_matches_case(pattern, *benchmark, benchmark->name);
        };
        if (std::ranges::none_of(benchmarks, is_named)) require_match("--exclude", pattern);
    }
    if (std::ranges::any_of(runs, [](const PreparedRun& run) { return !run.plan.cases.empty(); }))
        return;
    if (const std::string flags = describe_selection(selection); !flags.empty()) {
        throw InputError(fmt::format(
            "{} leaves no case{}; select more, or exclude less", flags,
            selection.partitions.empty() ? "" : " on " + join(selection.partitions, ", ")));
    }
}

std::string describe_selection(const CaseSelection& selection) {
    Strings flags;
    if (!selection.overrides.empty()) flags.push_back(describe_overrides(selection.overrides));
    for (const auto& pattern : selection.only) flags.push_back(fmt::format("--only '{}'", pattern));
    for (const auto& [name, value] : selection.tags)
        flags.push_back("--tag " + tag_as_typed(name, value));
    for (const auto& pattern : selection.excluded)
        flags.push_back(fmt::format("--exclude '{}'", pattern));
    return join(flags, " ");
}

}  // namespace daisyflow
