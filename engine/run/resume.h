// `resume`: gives a run's cases another chance.
#pragma once

#include <cstddef>

#include "run/run.h"

namespace daisyflow {

// Makes pending again what was lost or cancelled, and with `also_failed` what failed or timed out.
// Their old records stay. Gives the number of cases. Throws InputError if they cannot run again.
std::size_t reopen_cases(Run& run, bool also_failed);

}  // namespace daisyflow
