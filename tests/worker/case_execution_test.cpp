// Tests how a case's deadline treats profiling passes.
#include "worker/case_execution.h"

#include <cmath>

#include "base/time.h"
#include "tests/support/scratch.h"

namespace daisyflow {

TEST_CASE("a pass does not use up the case's time, even if it cannot start") {
    const test::Scratch scratch;
    TaskContext task{RunDirectory(scratch.path())};
    Execution execution(task, 0, steady_time() + 3600, "", INFINITY);
    CapturedStreams captured;
    const auto run_pass = [&](const char* program) {
        return execution.run_pass({{program}}, 60, {}, captured);
    };

    CHECK(run_pass("true").succeeded());
    CHECK(execution.time_left() > 3000);
    CHECK_THROWS_AS(run_pass("no-such-program"), CannotStart);
    CHECK(execution.time_left() > 3000);
}

}  // namespace daisyflow
