// The `slurm` keys, which a workflow, the SBATCH_* variables and partitions.yaml can all set.
//
// Settings are pairs of a key and its text. `options` and `gres` have one pair for each item.
#pragma once

#include "model/run_plan.h"
#include "yaml/typed_fields.h"

namespace daisyflow {

inline const Strings slurm_keys{"account", "qos",     "reservation",    "constraint",
                                "gpus",    "cpus",    "memory",         "exclusive",
                                "nodes",   "tasks",   "tasks_per_node", "memory_per_cpu",
                                "gres",    "exclude", "hint",           "options"};

// Returns the values as they were written, with one for each item of a list.
[[nodiscard]] Named<Located> read_slurm_values(const Field& field);

// Checks one value, and appends its settings. Throws InputError, also if it conflicts with those.
void add_slurm_setting(Pairs& settings, const std::string& key, const std::string& text);

// Checks all values, and leaves out those that it reports.
[[nodiscard]] Pairs checked_slurm_settings(const Named<Located>& values, Diagnostics& diagnostics);

// Returns the key that a setting decides. That is `memory` also for `memory_per_cpu` and for the
// option --mem-per-gpu, say. For an option without such a key it is the option's name.
[[nodiscard]] std::string subject_of(const std::pair<std::string, std::string>& setting);
[[nodiscard]] bool decides(const Pairs& settings, std::string_view subject);

// Appends the defaults whose subjects `settings` leaves open.
[[nodiscard]] Pairs with_slurm_defaults(Pairs settings, const Pairs& defaults);

// Sets checked settings, in place of what `resources` has for the same subjects.
void apply_slurm_settings(const Pairs& settings, Resources& resources);

}  // namespace daisyflow
