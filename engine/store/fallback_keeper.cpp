#include "store/fallback_keeper.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>

#include "base/installation_paths.h"
#include "process/run_process.h"

namespace daisyflow {

void start_fallback_keeper(const RunDirectory& directory) {
    static_cast<void>(
        start_detached({{helper_program("keeper"), directory.root(), "stand-in"}, nullptr, "/"}));
}

void note_lack_of_keeper(const RunDirectory& directory) {
    static_cast<void>(write_once(directory.batches() / lack_of_keeper_name, ""));
}

void step_if_no_keeper(const RunDirectory& directory) {
    if (!path_exists(directory.batches() / lack_of_keeper_name)) return;
    try {
        static_cast<void>(
            run_process({.arguments = {helper_program("keeper"), directory.root(), "task"},
                         .errors = STDERR_FILENO},
                        {.deadline = INFINITY}));
    } catch (const CannotStart&) {
        // The task itself has succeeded, and any client can take the step.
    }
}

bool claim_last_place(const RunDirectory& directory, const RunRecords& records) {
    const auto submitted = std::ranges::count_if(records.batches, [](const BatchState& state) {
        return state.accepted() && state.batch.purpose != JobPurpose::keep;
    });
    return write_once(directory.batches() / fmt::format("last-place-{}", submitted), "");
}

}  // namespace daisyflow
