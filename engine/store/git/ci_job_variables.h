// What the variables of a CI service say of the job that this process runs in. The job may have
// checked out something else; store/git/branch_detection.h decides what to believe.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/environment_variables.h"

namespace daisyflow {

struct CiRef {
    std::string branch;  // as a history names it: "main", "tags/v1", "pull/7/merge"
    std::string commit;  // may be abbreviated; empty if the service does not say
};

struct CiJob {
    // The job's own, and then that of a job which started it.
    std::vector<CiRef> refs;

    std::string request;  // "pull/NAME" in the job of a pull request, else empty

    // The job of a request may also be that of a branch, so `refs` can hold beside `request`.
    bool may_run_branch = false;

    std::string commented_request;  // "pull/NUMBER" if a comment on that request started the job
    std::string fork;               // "owner/name", if the proposed code comes from one
};

// Nothing outside the services that it knows.
[[nodiscard]] std::optional<CiJob> find_ci_job(const Environment& environment);

// The web address of the repository that the job belongs to; empty if the variables do not say.
[[nodiscard]] std::string ci_repository(const Environment& environment);

// The name under which a history files proposed code, so that a fork's `main` is not ours.
[[nodiscard]] std::string as_pull_request(const std::string& name);

}  // namespace daisyflow
