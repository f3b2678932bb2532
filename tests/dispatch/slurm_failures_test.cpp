#include "dispatch/slurm_failures.h"

#include "tests/support/scratch.h"

namespace daisyflow::test {

TEST_CASE("Slurm's errors are told apart by their words, those of later releases too") {
    using Kind = SlurmFailure::Kind;
    const Named<Kind> errors{
        {"Unable to contact slurm controller (connect failure)", Kind::not_sent},
        {"Controller is in standby mode, try a different controller", Kind::not_sent},
        {"Rate limit exceeded, please retry later", Kind::not_sent},
        {"Unable to contact slurm controller (receive failure)", Kind::no_answer},
        {"Socket timed out on send/recv operation", Kind::no_answer},
        {"Zero Bytes were transmitted or received", Kind::no_answer},
        {"Connection reset by peer", Kind::no_answer},
        {"Protocol authentication error", Kind::no_answer},
        {"Resource temporarily unavailable", Kind::temporary},
        {"MaxJobCount limit reached", Kind::temporary},
        {"Slurm job queue full, sleeping and retrying", Kind::temporary},
        {"System submissions disabled", Kind::temporary},
        {"Unspecified error", Kind::refused},
        {"Operation not permitted", Kind::refused},
        {"Unknown error 4711", Kind::refused},
        {"Invalid account or account/partition combination specified", Kind::refused}};
    for (const auto& error : errors) {
        INFO(error.first);
        // A plugin's words do not decide anything.
        const SlurmFailure failure = classify_failure(error.first, {"the last job timed out"});
        CHECK(failure.kind == error.second);
        CHECK_HAS(failure.message, "the last job timed out");
    }
}

TEST_CASE("a reply that libslurm cannot read is no refusal, although it has the same error") {
    // libslurm 22.05 prints this for a controller of 24.11.
    const Strings printed = slurm_messages_in(
        "daisyflow-slurm: error: slurm_unpack_received_msg: [[localhost]:22000] Incompatible "
        "versions of client and server code\n");
    CHECK(classify_failure("Unspecified error", printed).kind == SlurmFailure::Kind::no_answer);
}

TEST_CASE("a policy error is temporary only if Slurm names a limit that can clear") {
    using Kind = SlurmFailure::Kind;
    const auto failure = [](const char* printed) {
        return classify_failure("Job violates accounting/QOS policy (job submit limit)",
                                slurm_messages_in(printed));
    };
    const SlurmFailure full =
        failure("sbatch: error: Hours PerJob: 4\nsbatch: error: QOSMaxSubmitJobPerUserLimit\n");
    CHECK(full.kind == Kind::temporary);
    CHECK(full.limit == "QOSMaxSubmitJobPerUserLimit");
    CHECK(failure("error: QOSMaxWallDurationPerJobLimit").kind == Kind::refused);
    const SlurmFailure plugin = failure("daisyflow-slurm: error: budget: used up\n");
    CHECK(plugin.kind == Kind::refused);
    CHECK(plugin.message == "budget: used up");
}

}  // namespace daisyflow::test
