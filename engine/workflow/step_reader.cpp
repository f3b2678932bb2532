#include "workflow/step_reader.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "base/time.h"
#include "workflow/allowed_keys.h"
#include "workflow/benchmark_inheritance.h"
#include "workflow/environment_reader.h"
#include "workflow/slurm_resources_reader.h"

namespace daisyflow {
namespace {

constexpr std::size_t most_prepare_steps = 100;

bool has_several_values(const Matrix& matrix, const std::string& name) {
    const Strings* axis = lookup(matrix.axes, name);
    std::set<std::string> values;
    if (axis != nullptr) values.insert(axis->begin(), axis->end());
    for (const Pairs& row : matrix.include) {
        if (const std::string* value = lookup(row, name)) values.insert(*value);
    }
    return values.size() > 1;
}

// A step runs once, so it cannot make an input for each value of a parameter.
void warn_of_parameters(const Field& script, const BuildStep& step, const Workflow& workflow) {
    std::set<std::string> of_benchmarks;
    for (const BenchmarkDefinition& definition : workflow.definitions) {
        for (auto& name : definition.matrix.names()) of_benchmarks.insert(std::move(name));
    }
    for (const auto& name : variables_in_script(step.script)) {
        const bool is_unset = of_benchmarks.contains(name);
        if ((!is_unset && !has_several_values(workflow.build_matrix, name)) ||
            lookup(step.env, name) != nullptr ||
            std::ranges::any_of(
                Strings{name + "=", fmt::format("for {} ", name)},
                [&](const auto& text) { return step.script.find(text) != std::string::npos; }))
            continue;
        script.warn(
            fmt::format("this step runs once, so ${} {}; loop over the values here, or use 'setup'",
                        name, is_unset ? "is not set" : "has only one of its values"));
    }
}

// Without a step the variable is empty, and "$DAISYFLOW_SHARED/x" names a file in /.
void warn_of_missing_shared_folder(const Field& steps, const Workflow& workflow) {
    const auto is_used = [](std::string_view script) {
        return script.find("$DAISYFLOW_SHARED") != std::string_view::npos ||
               script.find("${DAISYFLOW_SHARED}") != std::string_view::npos;
    };
    const char* message = "$DAISYFLOW_SHARED is not set in a workflow without 'prepare'; add one";
    if (is_used(workflow.build.script)) steps["build"].warn(message);
    for (const BenchmarkDefinition& definition : workflow.definitions) {
        const Benchmark& one = definition.benchmark;
        if (is_used(one.command) || is_used(one.setup) || is_used(one.teardown) ||
            is_used(one.before_each) || is_used(one.after_each) || is_used(one.skip_if)) {
            steps.diagnostics().warn(definition.position, message);
            return;
        }
    }
}

// A step is a script, or a map with the script as its `command`.
void add_step(const Field& field, StepDefinition definition, const Yaml& defaults,
              Workflow& workflow) {
    if (field.is_map()) field.allow_keys(keys::step);
    const Field settings(field.is_map() ? inherit(defaults, field.node()) : defaults, field.key(),
                         field.diagnostics());
    BuildStep& step = definition.step;
    const Field script = field.is_map() ? field["command"] : field;
    step.script = read_script(script);
    if (step.script.empty()) {
        field.error_at_key(fmt::format("'{}' has nothing to run; give it a 'command', or remove it",
                                       field.key().text));
    }
    step.timeout = settings["timeout"].parsed(parse_duration).value_or(default_timeout);
    step.env = read_env(settings["env"], workflow.build_matrix.names());
    step.software = read_software(settings, workflow.per_partition_keys);
    warn_of_parameters(script, step, workflow);
    definition.position = field.key().position;
    definition.slurm = read_slurm(settings["slurm"]);
    workflow.steps.push_back(std::move(definition));
}

}  // namespace

void read_steps(const Field& steps, const Yaml& defaults, Workflow& workflow) {
    const Field prepare = steps["prepare"];
    if (prepare.is_map() && !prepare["command"]) {
        if (prepare.entries().size() > most_prepare_steps) {
            prepare.error_at_key(fmt::format(
                "'prepare' passes the limit of {} steps; join some of them", most_prepare_steps));
            return;
        }
        for (const Field& entry : prepare.entries()) {
            const std::string name = entry.key().text;
            if (contains(keys::step, name)) {
                entry.error_at_key(fmt::format(
                    "'{}' is a setting of a step; move it beside a step's 'command', or give this "
                    "step another name",
                    name));
            } else {
                add_step(entry, {.id = "prepare/" + name}, defaults, workflow);
            }
        }
    } else if (!prepare.is_empty()) {
        add_step(prepare, {.id = "prepare"}, defaults, workflow);
    }
    if (const Field finish = steps["finish"]; !finish.is_empty())
        add_step(finish, {.id = "finish", .stage = Build::Stage::finish}, defaults, workflow);
    if (workflow.steps.empty()) warn_of_missing_shared_folder(steps, workflow);
}

}  // namespace daisyflow
