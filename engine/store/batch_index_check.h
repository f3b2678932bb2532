// Checks that the indices in stored batches and rounds exist in the plan.
#pragma once

#include "store/run_directory.h"

namespace daisyflow {

// Throws a SystemError that names the damaged file.
void check_batches(const Plan& plan, const RunRecords& records, const RunDirectory& directory);

}  // namespace daisyflow
