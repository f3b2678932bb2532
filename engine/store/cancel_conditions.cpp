#include "store/cancel_conditions.h"

#include <unistd.h>

#include "process/process_table.h"

namespace daisyflow {

CancelConditions enforce_cancel_conditions(const RunDirectory& directory, double now) {
    CancelConditions conditions = directory.read_cancel_conditions();
    if (conditions.deadline > 0 && now >= conditions.deadline)
        directory.request_cancel("the run reached its deadline");
    if (conditions.owner.empty()) return conditions;
    const Liveness owner = liveness_of(conditions.owner);
    if (owner == Liveness::ended ||
        (owner == Liveness::on_another_host && now > conditions.lease)) {
        directory.request_cancel(
            "the client is gone, and the run was submitted with --cancel-on-exit");
    }
    return conditions;
}

void renew_lease(const RunDirectory& directory, CancelConditions conditions, double now) {
    constexpr double interval = 15;
    if (conditions.lease > now + lease_time - interval || conditions.owner.empty() ||
        conditions.owner != identity_of(::getpid()))
        return;
    conditions.lease = now + lease_time;
    directory.write_cancel_conditions(conditions);
}

}  // namespace daisyflow
