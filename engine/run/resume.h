// `resume`: reopens the cases of a run that did not finish or did not pass.
#pragma once

#include "run/run.h"

namespace daisyflow {

// Makes lost and cancelled work pending again, and with `also_failed` also what failed or timed
// out. A `prepare` step that did not pass always runs again, and all do if their files are gone or
// changed. Old records stay. Returns the new round, which is empty if there is nothing to do.
// Throws InputError if the work cannot run again.
Round reopen_work(Run& run, bool also_failed);

}  // namespace daisyflow
