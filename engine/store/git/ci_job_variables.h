// Reads the variables in which a CI service describes the current job. The job may have checked out
// something else, so store/git/branch_detection.h compares them with the checkout.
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
    // The first is the job's own. A second is that of the job which started this one.
    std::vector<CiRef> refs;

    std::string request;  // "pull/NAME" in the job of a pull request, else empty

    // True where a job that names a pull request may be running a branch instead.
    bool may_run_branch = false;

    std::string commented_request;  // "pull/NUMBER" if a comment on that request started the job
    std::string fork;               // "owner/name", if the proposed code comes from one
};

// Returns nothing outside the known CI services.
[[nodiscard]] std::optional<CiJob> find_ci_job(const Environment& environment);

// The web address of the repository that the job belongs to; empty if the variables do not say.
[[nodiscard]] std::string ci_repository(const Environment& environment);

// The name under which a history files proposed code, so that a fork's `main` is not ours.
[[nodiscard]] std::string as_pull_request(const std::string& name);

}  // namespace daisyflow
