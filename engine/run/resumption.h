// `resume` and `prune`: giving a run's cases another chance, and giving that up to free the disk.
#pragma once

#include <cstddef>
#include <cstdint>

#include "run/run.h"

namespace daisyflow {

// Makes pending again what was lost or cancelled, and with `also_failed` what failed or timed out.
// Their old records stay. Gives the number of cases. Throws InputError if they cannot run again.
std::size_t reopen(Run& run, bool also_failed);

// Removes a finished run's copies of the sources and its environments; gives their bytes.
std::uintmax_t prune_run(const RunDirectory& directory);

}  // namespace daisyflow
