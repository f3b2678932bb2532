#include "dispatch/job_script.h"
#include "dispatch/slurm_helper_protocol.h"
#include "dispatch/slurm_limit_reasons.h"
#include "process/run_process.h"
#include "tests/support/scratch.h"

namespace daisyflow {

TEST_CASE("pending array elements are read whole or not at all") {
    CHECK(parse_array_elements("0-2,7,10-20:5%2") ==
          std::vector<std::size_t>{0, 1, 2, 7, 10, 15, 20});
    CHECK_THROWS_AS(static_cast<void>(parse_array_elements("0,2,4...")), SystemError);
}

TEST_CASE("a job script names what is missing on the node") {
    const test::Scratch scratch;
    const RunDirectory directory(scratch.path() / "it's $(a) run");
    const Plan plan{.installation = scratch.path() / "an `installation`",
                    .umask = 077,
                    .local = true,
                    .targets = {{}},
                    .shapes = {{}}};
    const auto task_end = [&] {
        const Outcome outcome =
            capture({{"sh", "-c", job_script(plan, directory, 3, {})}}, 30).outcome;
        const auto log = read_if_present(directory.root() / RunDirectory::task_log(3, "0"));
        const TaskEnd ended =
            task_end_of({.state = "FAILED", .node = "n1", .wait_status = outcome.code << 8},
                        directory, log.value_or(""));
        CHECK(ended.cause == TaskEnd::Cause::node_unusable);
        return ended.message;
    };
    CHECK_HAS(task_end(), "it's $(a) run is absent or read-only on n1");
    for (const char* folder : {"logs", "batches"}) make_directories(directory.root() / folder);
    CHECK_HAS(task_end(), "an `installation`/libexec/daisyflow/");
}

TEST_CASE("temporary limits are distinguished from permanent ones") {
    for (const char* reason :
         {"Resources", "QOSMaxJobsPerUserLimit", "QOSMaxSubmitJobPerUserLimit", "AssocGrpCpuLimit",
          "JobArrayTaskLimit", "InvalidAccount", "PartitionDown"}) {
        CHECK(permanent_limit_message(reason).empty());
    }
    CHECK_HAS(permanent_limit_message("AssocMaxWallDurationPerJobLimit"), "max_task_time");
    CHECK_HAS(permanent_limit_message("QOSMaxCpuPerJobLimit"), "change 'slurm'");
}

}  // namespace daisyflow
