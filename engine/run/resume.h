// `resume`: reopens the cases of a run that did not finish or did not pass.
#pragma once

#include <cstddef>

#include "run/run.h"

namespace daisyflow {

// Makes lost and cancelled work pending again, and with `also_failed` also what failed or timed
// out. Old records stay. Returns the number of cases. Throws InputError if they cannot run again.
std::size_t reopen_cases(Run& run, bool also_failed);

}  // namespace daisyflow
