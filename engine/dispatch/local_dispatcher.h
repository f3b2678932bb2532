// Runs jobs as detached processes on this machine. A job's id is its process's identity.
#pragma once

#include <cmath>

#include "dispatch/dispatcher.h"

namespace daisyflow {

// There is no queue: a job starts at once, with this process's environment, and is one task.
class LocalDispatcher : public Dispatcher {
public:
    [[nodiscard]] std::optional<SubmitResult> submit(const JobRequest& request) override;
    [[nodiscard]] std::vector<JobState> poll(const std::string& prefix,
                                             const Pairs& known) override;
    void cancel(const Strings& jobs) override;
    [[nodiscard]] std::string own_job() const override;
    void requeue(const std::string& job) override;
    [[nodiscard]] Cluster describe() override { return {.started = INFINITY}; }
    [[nodiscard]] std::vector<DrainResult> drain(const Pairs& reasons) override {
        return {reasons.size(), {.message = "there is no Slurm"}};
    }
};

}  // namespace daisyflow
