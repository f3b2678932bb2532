// Reads the `slurm` key, which gives the resources that a case requests.
#pragma once

#include "model/run_plan.h"
#include "workflow/workflow.h"
#include "yaml/typed_fields.h"

namespace daisyflow {

[[nodiscard]] ParameterisedValues read_slurm(const Field& field);

// Substitutes the parameters. An error is reported at the value that caused it.
[[nodiscard]] Resources resolve_resources(const ParameterisedValues& slurm, const Pairs& parameters,
                                          Diagnostics& diagnostics);

// Whether a text's references are all among `parameters`.
[[nodiscard]] bool needs_only(const Located& value, const Pairs& parameters);

}  // namespace daisyflow
