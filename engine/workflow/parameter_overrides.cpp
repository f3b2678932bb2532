#include "workflow/parameter_overrides.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <unordered_set>

#include "base/text.h"
#include "workflow/matrix_reader.h"
#include "workflow/run_size_limits.h"

namespace daisyflow {
namespace {

// Whether the entry has a value that its axis lacks, and so is certain to add a combination.
bool is_off_axes(const Matrix& matrix, const Pairs& row) {
    return std::ranges::any_of(row, [&](const auto& pair) {
        const Strings* values = lookup(matrix.axes, pair.first);
        return values != nullptr && !contains(*values, pair.second);
    });
}

bool names_all_axes(const Matrix& matrix, const Pairs& row) {
    return std::ranges::all_of(
        matrix.axes, [&](const auto& axis) { return lookup(row, axis.first) != nullptr; });
}

// Whether the matrix only lists its cases, and some of them have each of the values.
bool lists_cases_with(const Matrix& matrix, const std::string& name, const Strings& values) {
    if (!matrix.axes.empty()) return false;
    std::set<std::string_view> listed;
    for (const Pairs& row : matrix.include) {
        const std::string* value = lookup(row, name);
        if (value == nullptr) return false;
        listed.insert(*value);
    }
    return std::ranges::all_of(values, [&](const auto& value) { return listed.contains(value); });
}

void drop_entries_with_other_values(Matrix& matrix, const std::string& name,
                                    const Strings& values) {
    if (matrix.include.empty()) return;
    const std::unordered_set<std::string_view> kept(values.begin(), values.end());
    std::erase_if(matrix.include, [&](const Pairs& row) {
        const std::string* value = lookup(row, name);
        return value != nullptr && !kept.contains(*value);
    });
}

// Whether entries of `include` make the parameter vary with one of the baseline's, as the problem
// size of a weak scaling study does.
bool varies_with_baseline(const Matrix& matrix, const std::string& name, const Pairs& baseline) {
    std::set<std::string_view> values;
    for (const Pairs& row : matrix.include) {
        const std::string* value = lookup(row, name);
        const auto is_named = [&](const auto& pair) { return lookup(row, pair.first) != nullptr; };
        if (value != nullptr && std::ranges::any_of(baseline, is_named)) values.insert(*value);
    }
    return values.size() > 1;
}

// Changes the matrices of one workflow. It checks the limits before it allocates, because the
// values are copied for each benchmark.
class MatrixOverrider {
public:
    explicit MatrixOverrider(const Named<Strings>& overrides) : overrides_(overrides) {}

    // Returns the parameters that only `include` gave, and that now vary independently.
    Strings apply(Matrix& matrix) {
        const Strings names = matrix.names();
        Strings independent;
        for (const auto& [name, values] : overrides_) {
            if (!contains(names, name)) continue;
            if (lookup(matrix.axes, name) != nullptr) {
                drop_entries_with_other_values(matrix, name, values);
                set_axis(matrix, name, values);
            } else if (lists_cases_with(matrix, name, values)) {
                drop_entries_with_other_values(matrix, name, values);
            } else {
                give_to_all(matrix, name, values);
                independent.push_back(name);
            }
        }
        return independent;
    }

private:
    void set_axis(Matrix& matrix, const std::string& name, const Strings& values) {
        add_bytes_of(values, parameter_bytes / 2);
        assign(matrix.axes, name, values);
        require_few_comparisons(matrix);
    }

    void give_to_all(Matrix& matrix, const std::string& name, const Strings& values) {
        const double row_bytes =
            matrix.text_bytes() + parameter_bytes * static_cast<double>(matrix.names().size());
        std::set<Pairs> seen;
        for (Pairs& row : std::exchange(matrix.include, {})) {
            const bool may_add_a_case = matrix.axes.empty() || is_off_axes(matrix, row) ||
                                        (!matrix.exclude.empty() && names_all_axes(matrix, row));
            if (!may_add_a_case) {
                std::erase_if(row, [&](const auto& pair) { return pair.first == name; });
                matrix.include.push_back(std::move(row));
                continue;
            }
            assign(row, name, std::string());
            if (!seen.insert(row).second) continue;
            add_bytes_of(values, row_bytes);
            for (const auto& value : values) assign(matrix.include.emplace_back(row), name, value);
        }
        if (!matrix.axes.empty()) set_axis(matrix, name, values);
    }

    void add_bytes_of(const Strings& values, double more_for_each) {
        for (const auto& value : values)
            bytes_ += more_for_each + static_cast<double>(value.size());
        if (bytes_ > max_parameter_bytes) refuse(too_many_parameter_bytes_message);
    }

    void require_few_comparisons(const Matrix& matrix) const {
        const double product = Matrix{.axes = matrix.axes}.size();
        const auto entries = static_cast<double>(matrix.include.size() + matrix.exclude.size());
        if (product * entries > max_comparisons) refuse(too_many_comparisons_message);
    }

    [[noreturn]] void refuse(const char* why) const {
        throw InputError(fmt::format("{}: {}", describe_overrides(overrides_), why));
    }

    const Named<Strings>& overrides_;
    double bytes_ = 0;
};

// Returns the parameters that `include` gives for each old value of an overridden axis, each with
// that axis. Scripts can rely on these being set.
Pairs companions_in(const Matrix& matrix, const Named<Strings>& overrides) {
    Pairs companions;
    for (const auto& [axis, old_values] : matrix.axes) {
        if (lookup(overrides, axis) == nullptr || old_values.size() < 2) continue;
        std::map<std::string, std::set<std::string>> given_for;
        for (const Pairs& row : matrix.include) {
            const std::string* value = lookup(row, axis);
            // An entry that names another axis as well extends only some of that value's cases.
            const auto axes = std::ranges::count_if(
                row, [&](const auto& pair) { return lookup(matrix.axes, pair.first) != nullptr; });
            if (value == nullptr || axes > 1) continue;
            for (const auto& pair : row) given_for[pair.first].insert(*value);
        }
        for (const auto& entry : given_for) {
            const auto is_given = [&](const auto& value) { return entry.second.contains(value); };
            if (entry.first != axis && std::ranges::all_of(old_values, is_given))
                companions.emplace_back(entry.first, axis);
        }
    }
    return companions;
}

void require_companions(const Pairs& companions, const Case& one, Position position,
                        Diagnostics& diagnostics) {
    for (const auto& [name, axis] : companions) {
        if (lookup(one.parameters, name) != nullptr) continue;
        diagnostics.error(
            position,
            fmt::format("'include' gives no '{0}' for {1}={2}; add an entry, or --set {0}", name,
                        axis, value_in(one.parameters, axis)));
    }
}

void warn_of_lost_baseline(const BenchmarkDefinition& written, const Benchmark& planned,
                           const Named<Strings>& overrides, Diagnostics& diagnostics) {
    if (planned.baseline != written.benchmark.baseline) {
        diagnostics.warn(written.position,
                         "with --set the work no longer grows as 'include' says, so this weak "
                         "scaling study gets no efficiency; change its entries instead");
    }
    for (const auto& [name, value] : planned.baseline) {
        const Strings* values = lookup(overrides, name);
        if (values == nullptr || contains(*values, value)) continue;
        diagnostics.warn(written.position,
                         fmt::format("--set leaves out the baseline {0}={1}, so there are no "
                                     "speed-ups; add --set {0}={1} to get them",
                                     name, value));
    }
}

}  // namespace

Strings parameter_names_of(const Workflow& workflow) {
    std::set<std::string> all;
    const auto add = [&](const Strings& names) { all.insert(names.begin(), names.end()); };
    add(workflow.build_matrix.names());
    for (const BenchmarkDefinition& definition : workflow.definitions)
        add(definition.matrix.names());
    return {all.begin(), all.end()};
}

Named<Strings> overrides_for(const Workflow& workflow, const Named<Strings>& all) {
    if (all.empty()) return {};
    const Strings names = parameter_names_of(workflow);
    Named<Strings> own;
    for (const auto& entry : all) {
        if (contains(names, entry.first)) own.push_back(entry);
    }
    return own;
}

std::string describe_overrides(const Named<Strings>& overrides) {
    Strings flags;
    flags.reserve(overrides.size());
    for (const auto& [name, values] : overrides)
        flags.push_back(fmt::format("--set {}={}", name, shortened(join(values, ","), 40)));
    return printable(join(flags, " "));
}

Workflow with_overrides(Workflow workflow, const Named<Strings>& overrides) {
    MatrixOverrider overrider(overrides);
    const Strings of_build = overrider.apply(workflow.build_matrix);
    for (BenchmarkDefinition& definition : workflow.definitions) {
        Benchmark& benchmark = definition.benchmark;
        add_all_new(benchmark.axes, of_build);
        if (!is_overridden(definition.matrix, overrides)) continue;
        const Matrix written = definition.matrix;
        for (const auto& name : overrider.apply(definition.matrix)) {
            benchmark.axes.push_back(name);
            if (benchmark.has_weak_scaling &&
                varies_with_baseline(written, name, benchmark.baseline))
                benchmark.baseline.clear();
        }
    }
    return workflow;
}

bool is_overridden(const Matrix& matrix, const Named<Strings>& overrides) {
    return !overrides.empty() && std::ranges::any_of(matrix.names(), [&](const auto& name) {
        return lookup(overrides, name) != nullptr;
    });
}

void drop_unmatched_extensions(const Matrix& matrix, std::vector<Pairs>& rows) {
    if (matrix.include.empty()) return;
    std::erase_if(rows, [&](const Pairs& row) {
        return !names_all_axes(matrix, row) && !is_off_axes(matrix, row);
    });
}

void check_overridden_cases(const Workflow& workflow, const Plan& plan, Diagnostics& diagnostics) {
    const Pairs of_build = companions_in(workflow.build_matrix, plan.overrides);
    Pairs of_benchmark;
    const BenchmarkDefinition* current = nullptr;
    for (const Case& one : plan.cases) {
        const BenchmarkDefinition& definition = workflow.definitions[one.benchmark];
        if (std::exchange(current, &definition) != &definition) {
            of_benchmark = companions_in(definition.matrix, plan.overrides);
            warn_of_lost_baseline(definition, plan.benchmark_of(one), plan.overrides, diagnostics);
        }
        if (definition.uses_build)
            require_companions(of_build, one, workflow.build_matrix.position, diagnostics);
        require_companions(of_benchmark, one, definition.matrix.position, diagnostics);
    }
}

}  // namespace daisyflow
