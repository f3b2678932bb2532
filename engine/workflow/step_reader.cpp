#include "workflow/step_reader.h"

#include <fmt/core.h>

#include "base/time.h"
#include "workflow/allowed_keys.h"
#include "workflow/benchmark_inheritance.h"
#include "workflow/environment_reader.h"
#include "workflow/slurm_resources_reader.h"

namespace daisyflow {
namespace {

constexpr std::size_t most_prepare_steps = 100;

// A step is a script, or a map with the script as its `command`.
void add_step(const Field& field, StepDefinition definition, const Yaml& defaults,
              Workflow& workflow) {
    if (field.is_map()) field.allow_keys(keys::step);
    const Field settings(field.is_map() ? inherit(defaults, field.node()) : defaults, field.key(),
                         field.diagnostics());
    BuildStep& step = definition.step;
    step.script = read_script(field.is_map() ? field["command"] : field);
    if (step.script.empty()) {
        field.error_at_key(fmt::format("'{}' has nothing to run; give it a 'command', or remove it",
                                       field.key().text));
    }
    step.timeout = settings["timeout"].parsed(parse_duration).value_or(default_timeout);
    step.env = read_env(settings["env"], workflow.build_matrix.names());
    step.software = read_software(settings, workflow.per_partition_keys);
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
        for (const Field& entry : prepare.entries())
            add_step(entry, {.id = "prepare/" + entry.key().text}, defaults, workflow);
    } else if (!prepare.is_empty()) {
        add_step(prepare, {.id = "prepare"}, defaults, workflow);
    }
    if (const Field finish = steps["finish"]; !finish.is_empty())
        add_step(finish, {.id = "finish", .stage = Build::Stage::finish}, defaults, workflow);
}

}  // namespace daisyflow
