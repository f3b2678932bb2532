#include "store/git/branch_detection.h"

#include <fmt/core.h>

#include "base/text.h"

namespace daisyflow {
namespace {

// The fetched branches of origin that pass a filter of `git for-each-ref`, or all of them.
Strings remote_branches(const Checkout& checkout, const std::string& filter = "--") {
    Strings names = split(
        git_output({"for-each-ref", "--format=%(refname:strip=3)", filter, "refs/remotes/origin"},
                   checkout.folder),
        "\n");
    std::erase(names, "HEAD");
    return names;
}

// `gh pr checkout` and `glab mr checkout` give the local branch the name that it has in the fork.
std::string local_branch(const Checkout& checkout) {
    if (checkout.branch.empty()) return "";
    const std::string upstream = git_output(
        {"config", "--default=", "--get", "branch." + checkout.branch + ".merge"}, checkout.folder);
    const bool is_request =
        upstream.starts_with("refs/pull/") || upstream.starts_with("refs/merge-requests/");
    return is_request ? as_pull_request(checkout.branch) : checkout.branch;
}

bool is_checked_out(const CiRef& ref, const Checkout& checkout) {
    return !ref.commit.empty() && checkout.commit.starts_with(ref.commit);
}

// Empty if nothing shows which branch the commit belongs to.
std::string proven_branch(const Checkout& checkout, const CiJob& job) {
    const Strings containing = remote_branches(checkout, "--contains=HEAD");
    if (contains(containing, checkout.branch)) return checkout.branch;
    for (const CiRef& ref : job.refs) {
        if (!ref.branch.empty() && is_checked_out(ref, checkout)) return ref.branch;
    }
    const CiRef& own = job.refs.front();
    if (own.commit.empty()) {
        // There is no commit to compare, so only the remote's branch can show a name to be wrong.
        std::string name = checkout.branch.empty() ? own.branch : local_branch(checkout);
        if (!name.empty() && !contains(remote_branches(checkout), name)) return name;
    }
    const Strings tips = remote_branches(checkout, "--points-at=HEAD");
    if (contains(tips, own.branch)) return own.branch;
    if (tips.size() == 1) return tips[0];
    return contains(containing, own.branch) ? own.branch : "";
}

std::string branch_in_job(const Checkout& checkout, const CiJob& job, Strings& warnings) {
    const CiRef& own = job.refs.front();
    if (!job.request.empty()) {
        const bool runs_branch =
            job.may_run_branch && is_checked_out(own, checkout) &&
            contains(remote_branches(checkout, "--points-at=HEAD"), own.branch);
        if (!runs_branch) return job.request;
        if (as_pull_request(own.branch) != job.request) {
            warnings.push_back(fmt::format(
                "the job has checked out '{}', the target of its pull request, so none of the "
                "request's changes ran; have it check out the request to measure them",
                own.branch));
        }
        return own.branch;
    }
    if (!job.commented_request.empty() && !is_checked_out(own, checkout))
        return job.commented_request;
    if (std::string branch = proven_branch(checkout, job); !branch.empty()) return branch;
    std::string branch = checkout.branch.empty() ? no_branch : as_pull_request(checkout.branch);
    warnings.push_back(fmt::format(
        "the run is filed under '{}', because the commit {:.12} is not the one that the CI job was "
        "started for, and no fetched branch of origin shows where it belongs; set DAISYFLOW_BRANCH "
        "to its branch",
        branch, checkout.commit));
    return branch;
}

}  // namespace

std::string branch_of(const Checkout& checkout, const std::optional<CiJob>& job,
                      Strings& warnings) {
    if (!checkout.failure.empty())
        return job && !job->request.empty() ? job->request : unknown_branch;
    if (!job) return local_branch(checkout);
    if (!checkout.commit.empty()) return branch_in_job(checkout, *job, warnings);
    if (!job->request.empty()) return job->request;
    // Without a commit the run is dirty, so it does not become the branch's baseline.
    return job->commented_request.empty() ? job->refs.back().branch : job->commented_request;
}

}  // namespace daisyflow
