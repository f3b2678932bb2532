// Stored batches and resumptions name builds, cases and shapes by their numbers in the plan.
#pragma once

#include "store/run_directory.h"

namespace daisyflow {

// Throws SystemError, which names the file, if one has a number that the plan lacks.
void check_batches(const Plan& plan, const RunRecords& records, const RunDirectory& directory);

}  // namespace daisyflow
