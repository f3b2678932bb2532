// Finds the branch whose history a run joins. A CI job can check out any commit under any name, so
// there a name counts only if the job's commit or the remote's branch confirms it.
#pragma once

#include <optional>
#include <string>

#include "store/git/checkout_status.h"
#include "store/git/ci_job_variables.h"

namespace daisyflow {

inline constexpr const char* no_branch = "(detached)";
inline constexpr const char* unknown_branch = "(unknown)";  // git did not answer

// Without a CI job, the result is empty outside a checkout and at a detached head. A warning is
// added if the checkout contradicts the job's variables.
[[nodiscard]] std::string branch_of(const Checkout& checkout, const std::optional<CiJob>& job,
                                    Strings& warnings);

}  // namespace daisyflow
