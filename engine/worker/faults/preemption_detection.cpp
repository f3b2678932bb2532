#include "worker/faults/preemption_detection.h"

#include "base/environment_variables.h"
#include "base/error.h"
#include "base/regex_and_glob.h"
#include "dispatch/slurm_programs.h"

namespace daisyflow {

bool was_cut_by_preemption(const Result& result, bool has_ranks) {
    const bool may_be_cut = has_ranks || (result.status == Status::failed &&
                                          Pattern("SIGTERM|status 143").found_in(result.reason));
    if (!may_be_cut) return false;
    try {
        const CapturedProcess shown =
            run_slurm_program({"scontrol", "show", "job", variable("SLURM_JOB_ID")}, "");
        return Pattern(R"(\sPreemptTime=\d)").found_in(shown.output);
    } catch (const SystemError&) {
        return false;
    }
}

}  // namespace daisyflow
