#include "dispatch/slurm_limit_reasons.h"

#include <algorithm>

#include "base/named_values.h"

namespace daisyflow {
namespace {

bool mentions_any(const std::string& reason, const Strings& words) {
    return std::ranges::any_of(
        words, [&](const auto& word) { return reason.find(word) != std::string::npos; });
}

}  // namespace

// InvalidAccount, BadConstraints and PartitionConfig are left out: each can clear by itself.
std::string permanent_limit_message(const std::string& reason) {
    if (mentions_any(reason, {"WallDurationPerJob", "MinutesPerJob", "PartitionTimeLimit"})) {
        return reason + "; set this partition's 'max_task_time' in partitions.yaml to that limit";
    }
    if (mentions_any(reason, {"PerJob", "PerNode", "QOSMin", "PartitionNodeLimit", "MaxMemPerLimit",
                              "InvalidQOS", "NotAllowed", "ReservationDeleted"})) {
        return reason + "; change 'slurm' in the workflow, perhaps to 'exclusive: false'";
    }
    return "";
}

bool limits_queued_jobs(const std::string& reason) {
    return mentions_any(reason, {"SubmitJob"});
}

bool limits_memory(const std::string& reason) {
    return mentions_any(reason, {"Mem", "Billing"});
}

bool limits_own_queue(const std::string& reason) {
    return mentions_any(reason, {"MaxSubmitJobPerUser", "AssocMaxSubmitJob"});
}

}  // namespace daisyflow
