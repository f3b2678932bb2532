#include "store/terms.h"

#include <unistd.h>

#include "base/process_table.h"

namespace daisyflow {

Terms enforce_terms(const RunDirectory& directory, double now) {
    Terms terms = directory.read_terms();
    if (terms.deadline > 0 && now >= terms.deadline)
        directory.request_cancel("the run reached its deadline");
    if (terms.owner.empty()) return terms;
    const Liveness owner = liveness_of(terms.owner);
    if (owner == Liveness::ended || (owner == Liveness::on_another_host && now > terms.lease)) {
        directory.request_cancel(
            "the client is gone, and the run was submitted with --cancel-on-exit");
    }
    return terms;
}

void renew_lease(const RunDirectory& directory, Terms terms, double now) {
    constexpr double interval = 15;
    if (terms.lease > now + lease_time - interval || terms.owner.empty() ||
        terms.owner != identity_of(::getpid()))
        return;
    terms.lease = now + lease_time;
    directory.write_terms(terms);
}

}  // namespace daisyflow
