// The options of sbatch that a user may give under `slurm.options`.
#pragma once

#include <string>
#include <string_view>

namespace daisyflow {

// Accepts an option in long, abbreviated or short spelling, and returns it as --name or
// --name=value. A long option that sbatch itself lacks is taken for one of a site's plugin. Throws
// InputError for an option that daisyflow sets itself, or that a `slurm` key stands for.
[[nodiscard]] std::string canonical_sbatch_option(std::string_view text);

// The functions below take what canonical_sbatch_option() returned.

// Returns "licenses" for --licenses=a:2.
[[nodiscard]] std::string sbatch_option_name(std::string_view option);

// Returns false for an option that only decides when a job starts, or who is told or charged.
[[nodiscard]] bool can_change_measurement(std::string_view option);

}  // namespace daisyflow
