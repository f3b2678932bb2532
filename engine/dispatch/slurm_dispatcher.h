// Slurm, through a helper process for each call: libslurm blocks, prints and exits as it likes, and
// its soname changes with every release.
#pragma once

#include <string>
#include <vector>

#include "dispatch/dispatcher.h"
#include "dispatch/slurm_helper_protocol.h"
#include "model/slurm_cluster.h"

namespace daisyflow {

// Whether this machine is set up as a Slurm client. It says nothing of whether Slurm answers.
[[nodiscard]] bool slurm_is_configured();

// Throws SystemError if it is not, for the sake of this command-line flag.
void require_slurm(const std::string& flag);

// Every call throws SystemError if Slurm is set up wrongly.
class SlurmDispatcher : public Dispatcher {
public:
    // `conf` is the path of slurm.conf; empty leaves it to libslurm.
    explicit SlurmDispatcher(std::string conf) : conf_(std::move(conf)) {}

    // Slurm's objection to each request, or "". Throws Unreachable.
    [[nodiscard]] Strings test(const std::vector<JobRequest>& requests) const;

    [[nodiscard]] std::optional<SubmitResult> submit(const JobRequest& request) override;
    [[nodiscard]] std::vector<JobState> poll(const std::string& prefix,
                                             const Pairs& known) override;
    void cancel(const Strings& jobs) override;
    [[nodiscard]] std::string own_job() const override { return variable("SLURM_JOB_ID"); }
    void requeue(const std::string& job) override;
    [[nodiscard]] Cluster describe() override;
    [[nodiscard]] std::vector<DrainResult> drain(const Pairs& reasons) override;

private:
    [[nodiscard]] SlurmReply ask(const SlurmQuestion& question) const;

    std::string conf_;
};

}  // namespace daisyflow
