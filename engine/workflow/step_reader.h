// Reads the `prepare` and `finish` steps, which run once for the whole run.
#pragma once

#include "workflow/workflow.h"
#include "yaml/typed_fields.h"

namespace daisyflow {

// `defaults` is what the steps inherit from `parameters`.
void read_steps(const Field& steps, const Yaml& defaults, Workflow& workflow);

}  // namespace daisyflow
