#include "store/git/ci_job_variables.h"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "base/files.h"
#include "base/text.h"

namespace daisyflow {
namespace {

// Each member lists variables, of which the first that is set counts. "false" is not set, and
// NAME=TEXT is set if the value starts with that text.
struct Service {
    std::string_view present;
    std::string_view commit;
    std::string_view branch;  // some services name a request's target here
    std::string_view tag;
    std::string_view request;
    std::string_view request_name;
    std::string_view may_run_branch;
};

// Woodpecker uses some of GitLab's names, and Jenkins's are common ones, so the order matters.
constexpr std::array services{
    // Gitea and Forgejo set GitHub's variables.
    Service{.present = "GITHUB_ACTIONS GITHUB_REF GITHUB_REF_NAME GITHUB_HEAD_REF",
            .commit = "GITHUB_SHA",
            .branch = "GITHUB_REF GITHUB_REF_NAME",
            .request = "GITHUB_HEAD_REF GITHUB_EVENT_NAME=pull_request",
            .request_name = "GITHUB_HEAD_REF GITHUB_REF",
            .may_run_branch = "GITHUB_EVENT_NAME=pull_request_target"},
    Service{.present = "CI=woodpecker CI_PIPELINE_EVENT",
            .commit = "CI_COMMIT_SHA",
            .branch = "CI_COMMIT_BRANCH CI_COMMIT_REF",
            .tag = "CI_COMMIT_TAG",
            .request = "CI_COMMIT_PULL_REQUEST CI_PIPELINE_EVENT=pull_request",
            .request_name = "CI_COMMIT_SOURCE_BRANCH CI_COMMIT_PULL_REQUEST"},
    Service{.present = "DRONE",
            .commit = "DRONE_COMMIT_SHA DRONE_COMMIT",
            .branch = "DRONE_BRANCH DRONE_COMMIT_REF",
            .tag = "DRONE_TAG",
            .request = "DRONE_PULL_REQUEST DRONE_BUILD_EVENT=pull_request",
            .request_name = "DRONE_SOURCE_BRANCH DRONE_PULL_REQUEST"},
    // Pipelines for merged results and merge trains have the variables of a merge request.
    Service{.present = "GITLAB_CI CI_COMMIT_BRANCH CI_COMMIT_REF_NAME "
                       "CI_MERGE_REQUEST_SOURCE_BRANCH_NAME",
            .commit = "CI_COMMIT_SHA",
            .branch = "CI_COMMIT_BRANCH CI_COMMIT_REF_NAME",
            .tag = "CI_COMMIT_TAG",
            .request = "CI_MERGE_REQUEST_SOURCE_BRANCH_NAME CI_MERGE_REQUEST_IID "
                       "CI_EXTERNAL_PULL_REQUEST_SOURCE_BRANCH_NAME CI_EXTERNAL_PULL_REQUEST_IID"},
    Service{.present = "BUILDKITE",
            .commit = "BUILDKITE_COMMIT",
            .branch = "BUILDKITE_BRANCH",
            .tag = "BUILDKITE_TAG",
            .request = "BUILDKITE_PULL_REQUEST",
            .request_name = "BUILDKITE_BRANCH"},
    // CIRCLE_PULL_REQUEST is also set for a push to a branch from which a request is open.
    Service{.present = "CIRCLECI",
            .commit = "CIRCLE_SHA1",
            .branch = "CIRCLE_BRANCH",
            .tag = "CIRCLE_TAG",
            .request = "CIRCLE_PR_NUMBER CIRCLE_PULL_REQUEST",
            .request_name = "CIRCLE_BRANCH",
            .may_run_branch = "CIRCLE_PULL_REQUEST"},
    // Azure Pipelines.
    Service{.present = "TF_BUILD BUILD_SOURCEBRANCH",
            .commit = "BUILD_SOURCEVERSION",
            .branch = "BUILD_SOURCEBRANCH",
            .request = "SYSTEM_PULLREQUEST_SOURCEBRANCH SYSTEM_PULLREQUEST_PULLREQUESTID"},
    Service{.present = "BITBUCKET_BUILD_NUMBER BITBUCKET_COMMIT",
            .commit = "BITBUCKET_COMMIT",
            .branch = "BITBUCKET_BRANCH",
            .tag = "BITBUCKET_TAG",
            .request = "BITBUCKET_PR_ID",
            .request_name = "BITBUCKET_BRANCH"},
    Service{.present = "TRAVIS",
            .commit = "TRAVIS_COMMIT",
            .branch = "TRAVIS_BRANCH",
            .tag = "TRAVIS_TAG",
            .request = "TRAVIS_PULL_REQUEST_BRANCH TRAVIS_PULL_REQUEST"},
    // Jenkins: multibranch pipelines, and the plugins for git, GitHub, GitLab and Gerrit.
    Service{.present = "JENKINS_URL JENKINS_HOME BRANCH_NAME CHANGE_BRANCH",
            .commit = "GIT_COMMIT",
            .branch = "BRANCH_NAME GIT_BRANCH",
            .tag = "TAG_NAME",
            .request = "CHANGE_BRANCH CHANGE_ID ghprbSourceBranch ghprbPullId "
                       "gitlabMergeRequestIid gitlabMergeRequestId GERRIT_CHANGE_NUMBER"},
};

std::string first_of(std::string_view names, const Environment& environment) {
    for (const auto& entry : split(names, " ")) {
        const Strings parts = split(entry, "=");
        const auto found = environment.find(parts[0]);
        if (found == environment.end() || found->second.empty() || found->second == "false")
            continue;
        if (parts.size() == 1 || found->second.starts_with(parts[1])) return found->second;
    }
    return "";
}

std::string branch_from_ref(std::string ref) {
    for (const std::string_view start : {"refs/heads/", "refs/remotes/origin/", "origin/"}) {
        if (!ref.starts_with(start)) continue;
        ref.erase(0, start.size());
        break;
    }
    if (ref.starts_with("gh-readonly-queue/")) return as_pull_request(ref);
    if (!ref.starts_with("refs/")) return ref;
    // What is neither a branch nor a tag is a request: refs/pull/, refs/changes/ and the like.
    ref.erase(0, std::string_view("refs/").size());
    return ref.starts_with("tags/") ? ref : as_pull_request(ref);
}

// GitHub's variables name the default branch when a comment or another job starts this one. Only
// the event's file says what it is about.
void add_event(CiJob& job, const Path& file, const std::string& repository) {
    using nlohmann::json;
    const json event = json::parse(read_if_present(file).value_or(""), nullptr, false);
    const auto text_at = [&](const char* path) -> std::string {
        const json::json_pointer pointer(path);
        if (!event.is_object() || !event.contains(pointer) || event[pointer].is_null()) return "";
        return event[pointer].is_string() ? event[pointer].get<std::string>()
                                          : event[pointer].dump();
    };
    if (!text_at("/issue/pull_request").empty())
        job.commented_request = as_pull_request(text_at("/issue/number"));
    for (const char* path :
         {"/pull_request/head/repo/full_name", "/workflow_run/head_repository/full_name"}) {
        if (!text_at(path).empty() && text_at(path) != repository) job.fork = text_at(path);
    }
    const CiRef earlier{branch_from_ref(text_at("/workflow_run/head_branch")),
                        text_at("/workflow_run/head_sha")};
    if (earlier.branch.empty() || earlier.commit.empty()) return;
    const bool is_proposed =
        text_at("/workflow_run/event").starts_with("pull_request") || !job.fork.empty();
    job.refs.push_back(
        {is_proposed ? as_pull_request(earlier.branch) : earlier.branch, earlier.commit});
}

}  // namespace

std::optional<CiJob> find_ci_job(const Environment& environment) {
    const auto value = [&](std::string_view names) { return first_of(names, environment); };
    const auto* service = std::ranges::find_if(
        services, [&](const Service& one) { return !value(one.present).empty(); });
    if (service == services.end()) return std::nullopt;
    CiJob job;
    const std::string tag = value(service->tag);
    const std::string commit = value(service->commit);
    // A build that is started by hand has the commit "HEAD" on Buildkite.
    job.refs = {{tag.empty() ? branch_from_ref(value(service->branch)) : "tags/" + tag,
                 commit == "HEAD" ? "" : commit}};
    if (const std::string request = value(service->request); !request.empty()) {
        const std::string name = value(service->request_name);
        job.request = as_pull_request(branch_from_ref(name.empty() ? request : name));
        job.may_run_branch = !value(service->may_run_branch).empty();
    }
    if (const std::string file = value("GITHUB_EVENT_PATH"); !file.empty())
        add_event(job, file, value("GITHUB_REPOSITORY"));
    return job;
}

std::string ci_repository(const Environment& environment) {
    if (std::string address = first_of("CI_PROJECT_URL", environment); !address.empty())
        return address;
    const std::string name = first_of("GITHUB_REPOSITORY", environment);
    const std::string server = first_of("GITHUB_SERVER_URL", environment);
    return name.empty() ? "" : (server.empty() ? "https://github.com" : server) + "/" + name;
}

std::string as_pull_request(const std::string& name) {
    return name.starts_with("pull/") ? name : "pull/" + name;
}

}  // namespace daisyflow
