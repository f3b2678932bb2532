// Branches, uncommitted files and ancestry, each with real git repositories.
#include "base/text.h"
#include "store/git/branch_detection.h"
#include "store/git/commit_ancestry.h"
#include "tests/support/scratch.h"

namespace daisyflow::test {
namespace {

// A repository `origin` whose main has the commits tagged one, two and three, with a branch
// `topic` from two, and a pull request that is on no branch. `clone` is a clone of it.
class Repositories {
public:
    Repositories() {
        must(R"(git init -q -b main origin; cd origin
for name in one two three; do commit $name; done
git checkout -q -b topic two; commit side
git checkout -q --detach three; commit proposal; git checkout -q main
git clone -q . ../clone)");
    }

    std::string must(const std::string& script) const {  // NOLINT(modernize-use-nodiscard)
        const Environment environment{{"PATH", variable("PATH")}, {"HOME", scratch_.path()}};
        const std::string prelude = R"(set -e
git config --global user.name t; git config --global user.email t@localhost
git config --global protocol.file.allow always
commit() { echo $1 >$1; git add $1; git commit -qm $1; git tag $1; }
)";
        const CapturedProcess ran =
            capture({{"bash", "-c", prelude + script}, &environment, scratch_.path()}, 120);
        INFO(script, ran.errors);
        REQUIRE(ran.outcome.succeeded());
        return std::string(trim(ran.output));
    }

    [[nodiscard]] std::string hash(const std::string& tag) const {
        return must("git -C origin rev-parse " + tag);
    }

    [[nodiscard]] Path path(const std::string& name) const {
        return std::filesystem::canonical(scratch_.path()) / name;
    }

    [[nodiscard]] Checkout read(const std::string& name = "clone") const {
        return read_checkout(path(name), {path(name), path("clone/.home"), path("scratch")});
    }

    [[nodiscard]] std::string uncommitted_after(const std::string& script) const {
        must("cd clone; " + script);
        return value_in(read().circumstances(), "uncommitted");
    }

    // In `variables`, @NAME is the commit with that tag.
    [[nodiscard]] std::string branch(const std::string& variables) {
        Environment environment;
        for (const auto& entry : split(variables, " ")) {
            const Strings parts = split(entry, "=");
            environment[parts[0]] = parts[1].starts_with('@') ? hash(parts[1].substr(1)) : parts[1];
        }
        warnings.clear();
        return branch_of(read(), find_ci_job(environment), warnings);
    }

    // Runs of the commits with these tags, long after all commits were made.
    [[nodiscard]] std::vector<RecordedCommit> history(const std::string& tags) const {
        std::vector<RecordedCommit> commits;
        for (const auto& one : split(hash(tags), "\n")) commits.push_back({one, 1e11});
        return commits;
    }

    [[nodiscard]] Strings hashes(const std::string& tags) const { return split(hash(tags), "\n"); }

    // As a CI service does it.
    [[nodiscard]] Checkout fetch(const std::string& tag, const std::string& options) const {
        must("rm -rf ci; git init -q ci; cd ci; git fetch -q --no-tags " + options +
             " file://$HOME/origin " + tag + "; git checkout -q FETCH_HEAD");
        return read("ci");
    }

    Strings warnings;

private:
    Scratch scratch_;
};

const std::string github = "GITHUB_ACTIONS=true GITHUB_REF=refs/heads/main GITHUB_SHA=@three ";

}  // namespace

TEST_CASE("each CI service's branch is used only for the commit that it names") {
    Repositories repositories;
    for (const std::string service :
         {"GITHUB_ACTIONS=true GITHUB_REF=refs/heads/main GITHUB_SHA=",
          "GITLAB_CI=true CI_COMMIT_BRANCH=main CI_COMMIT_SHA=",
          "JENKINS_URL=x BRANCH_NAME=main GIT_COMMIT=",
          "JENKINS_URL=x GIT_BRANCH=origin/main GIT_COMMIT=",
          "BUILDKITE=true BUILDKITE_PULL_REQUEST=false BUILDKITE_BRANCH=main BUILDKITE_COMMIT=",
          "CIRCLECI=true CIRCLE_BRANCH=main CIRCLE_SHA1=",
          "TF_BUILD=True BUILD_SOURCEBRANCH=refs/heads/main BUILD_SOURCEVERSION=",
          "BITBUCKET_BUILD_NUMBER=1 BITBUCKET_BRANCH=main BITBUCKET_COMMIT=",
          "TRAVIS=true TRAVIS_PULL_REQUEST=false TRAVIS_BRANCH=main TRAVIS_COMMIT=",
          "DRONE=true DRONE_BRANCH=main DRONE_SOURCE_BRANCH=main DRONE_COMMIT_SHA=",
          "CI=woodpecker CI_COMMIT_BRANCH=main CI_COMMIT_SHA="}) {
        CAPTURE(service);
        repositories.must("cd clone; git checkout -q --detach proposal");
        CHECK(repositories.branch(service + "@proposal") == "main");
        CHECK(repositories.warnings.empty());
        CHECK(repositories.branch(service + "@three") == "(detached)");
        repositories.must("cd clone; git checkout -q -B main");
        CHECK(repositories.branch(service + "@three") == "pull/main");
        CHECK_HAS(join(repositories.warnings, ""), "set DAISYFLOW_BRANCH");
    }
}

TEST_CASE("requests, merge queues and tags stay out of a branch's history on each CI service") {
    Repositories repositories;
    repositories.must("cd clone; git checkout -q -B main proposal");
    const Pairs jobs{
        {"GITHUB_REF=refs/pull/7/merge GITHUB_HEAD_REF=main GITHUB_SHA=", "pull/main"},
        {"GITHUB_REF=refs/pull/7/merge GITHUB_EVENT_NAME=pull_request_review GITHUB_SHA=",
         "pull/7/merge"},
        {"GITHUB_REF=refs/heads/gh-readonly-queue/main/pr-7 GITHUB_SHA=",
         "pull/gh-readonly-queue/main/pr-7"},
        {"GITHUB_REF=refs/tags/main GITHUB_SHA=", "tags/main"},
        {"CI_MERGE_REQUEST_SOURCE_BRANCH_NAME=main CI_COMMIT_SHA=", "pull/main"},
        {"CI_COMMIT_BRANCH=main CI_EXTERNAL_PULL_REQUEST_SOURCE_BRANCH_NAME=main CI_COMMIT_SHA=",
         "pull/main"},
        {"CI_COMMIT_REF_NAME=main CI_COMMIT_TAG=main CI_COMMIT_SHA=", "tags/main"},
        {"BRANCH_NAME=PR-7 CHANGE_ID=7 CHANGE_BRANCH=fix GIT_COMMIT=", "pull/fix"},
        {"JENKINS_URL=x GIT_BRANCH=main ghprbSourceBranch=main GIT_COMMIT=", "pull/main"},
        {"JENKINS_URL=x GIT_BRANCH=origin/main GERRIT_CHANGE_NUMBER=7 GIT_COMMIT=", "pull/7"},
        {"BUILDKITE=true BUILDKITE_BRANCH=main BUILDKITE_PULL_REQUEST=7 BUILDKITE_COMMIT=",
         "pull/main"},
        {"CIRCLECI=true CIRCLE_BRANCH=pull/7 CIRCLE_PR_NUMBER=7 CIRCLE_SHA1=", "pull/7"},
        {"CIRCLECI=true CIRCLE_BRANCH=main CIRCLE_PULL_REQUEST=x/7 CIRCLE_SHA1=", "pull/main"},
        {"BUILD_SOURCEBRANCH=refs/pull/7/merge SYSTEM_PULLREQUEST_SOURCEBRANCH=refs/heads/fix "
         "BUILD_SOURCEVERSION=",
         "pull/fix"},
        {"BITBUCKET_BRANCH=fix BITBUCKET_PR_ID=7 BITBUCKET_COMMIT=", "pull/fix"},
        {"TRAVIS=true TRAVIS_BRANCH=main TRAVIS_PULL_REQUEST=7 TRAVIS_PULL_REQUEST_BRANCH=fix "
         "TRAVIS_COMMIT=",
         "pull/fix"},
        {"DRONE=true DRONE_BRANCH=main DRONE_PULL_REQUEST=7 DRONE_SOURCE_BRANCH=fix "
         "DRONE_COMMIT_SHA=",
         "pull/fix"},
        {"CI=woodpecker CI_COMMIT_BRANCH=main CI_PIPELINE_EVENT=pull_request "
         "CI_COMMIT_SOURCE_BRANCH=fix CI_COMMIT_SHA=",
         "pull/fix"}};
    for (const auto& job : jobs) {
        CAPTURE(job.first);
        CHECK(repositories.branch(job.first + "@proposal") == job.second);
    }
}

TEST_CASE("a job that checks out another ref is filed by the remote's branches") {
    Repositories repositories;
    repositories.must("cd clone; git checkout -q topic");
    CHECK(repositories.branch(github) == "topic");
    repositories.must("cd clone; git checkout -q --detach side");
    CHECK(repositories.branch(github) == "topic");
    repositories.must("cd clone; git checkout -q --detach two");
    CHECK(repositories.branch(github) == "main");
    CHECK(repositories.branch("BUILDKITE=true BUILDKITE_BRANCH=main BUILDKITE_COMMIT=HEAD") ==
          "main");
    repositories.must("cd clone; git checkout -q --detach proposal");
    CHECK(repositories.branch("BRANCH_NAME=main") == "(detached)");

    const std::string target = github + "GITHUB_EVENT_NAME=pull_request_target GITHUB_HEAD_REF=fix";
    CHECK(repositories.branch(target) == "pull/fix");
    repositories.must("cd clone; git checkout -q main");
    CHECK(repositories.branch(target) == "main");
    CHECK_HAS(join(repositories.warnings, ""), "none of the request's changes ran");
    CHECK(repositories.branch(
              "CIRCLECI=true CIRCLE_BRANCH=main CIRCLE_PULL_REQUEST=x/7 CIRCLE_SHA1=@three") ==
          "main");
}

TEST_CASE("a job that a comment or another job started is filed by its event") {
    Repositories repositories;
    const Path file = repositories.path("event.json");
    const std::string job = github + "GITHUB_REPOSITORY=a/b GITHUB_EVENT_PATH=" + file.string();
    replace_file(file, R"({"issue": {"number": 7, "pull_request": {"url": "x"}}})");
    CHECK(repositories.branch(job) == "main");
    repositories.must("cd clone; git checkout -q -B main proposal");
    CHECK(repositories.branch(job) == "pull/7");

    const auto started_by = [&](const std::string& event, const std::string& repository) {
        replace_file(file, R"({"workflow_run": {"head_branch": "main", "head_sha": ")" +
                               repositories.hash("proposal") + R"(", "event": ")" + event +
                               R"(", "head_repository":
                               {"full_name": ")" +
                               repository + R"("}}})");
        return repositories.branch(job);
    };
    CHECK(started_by("push", "a/b") == "main");
    CHECK(started_by("push", "fork/b") == "pull/main");
    CHECK(started_by("pull_request", "a/b") == "pull/main");
    replace_file(file, "[not JSON");
    CHECK(repositories.branch(job) == "pull/main");
}

TEST_CASE("outside a CI job the local branch counts, unless it follows a pull request") {
    Repositories repositories;
    repositories.must("cd clone; commit unpushed");
    CHECK(repositories.branch("GIT_BRANCH=other") == "main");
    repositories.must("cd clone; git config branch.main.merge refs/pull/7/head");
    CHECK(repositories.branch("") == "pull/main");
}

TEST_CASE("no setting of git hides an uncommitted file") {
    const Repositories repositories;
    CHECK(repositories.read().circumstances() ==
          Pairs{{"commit", repositories.hash("three")}, {"dirty", "false"}});
    CHECK(repositories.uncommitted_after(
              "git config status.showUntrackedFiles no; mkdir a; touch 'a/b c'") == "a/b c");
    CHECK(
        repositories.uncommitted_after("echo a >>.git/info/exclude; mkdir .home; touch .home/file")
            .empty());
    CHECK(repositories
              .uncommitted_after(
                  "git update-index --assume-unchanged one; git update-index --skip-worktree two")
              .empty());
    CHECK(repositories.uncommitted_after("echo eno >one; echo owt >two") == "one, two");
    CHECK(repositories.uncommitted_after("rm one two") == "one");
    CHECK(repositories
              .uncommitted_after(R"(echo one >one; git submodule -q add ~/origin lib
git config -f .gitmodules submodule.lib.ignore all; git commit -qam lib)")
              .empty());
    CHECK(repositories.uncommitted_after("echo x >lib/one; touch lib/new") == "lib/one, lib/new");
    CHECK(repositories.uncommitted_after("cd lib; rm new; git commit -qam moved") == "lib");
}

TEST_CASE("a damaged checkout is not taken for the one around it, nor for a branch") {
    Repositories repositories;
    repositories.must("git init -q .; rm clone/.git/HEAD");
    const Pairs facts = repositories.read().circumstances();
    CHECK(lookup(facts, "commit") == nullptr);
    CHECK(value_in(facts, "dirty") == "true");
    CHECK_HAS(value_in(facts, "uncommitted"), "repair the checkout");
    CHECK(repositories.branch(github) == "(unknown)");
}

TEST_CASE("the commits of a target that a branch lacks are found in whole and shallow clones") {
    const Repositories repositories;
    const auto history = repositories.history("one two three");
    const Strings three = repositories.hashes("three");
    repositories.must("cd clone; git checkout -q topic");
    CHECK(commits_not_merged(history, repositories.read(), "main") == three);
    CHECK(commits_not_merged(history, repositories.fetch("side", ""), "main") == three);
    CHECK(commits_not_merged(history, repositories.fetch("side", "--depth=1"), "main") == three);
    CHECK(commits_not_merged(history, repositories.fetch("proposal", "--depth=1"), "main") ==
          Strings());

    // An earlier job has left `one` in the clone, where nothing shows that it is an ancestor.
    repositories.must("cd ci; git fetch -q --depth=1 file://$HOME/origin one");
    CHECK(commits_not_merged(history, repositories.read("ci"), "main") == Strings());
    const auto sparse = repositories.history("one");
    CHECK(commits_not_merged(sparse, repositories.read("ci"), "main") == std::nullopt);
    repositories.must("cd ci; git fetch -q --depth=1 file://$HOME/origin main:remotes/origin/main");
    CHECK(commits_not_merged(sparse, repositories.read("ci"), "main") == Strings());
}

TEST_CASE("an old commit has later ones on its own branch, and an amended one has none") {
    const Repositories repositories;
    auto history = repositories.history("one two three");
    history.push_back({"--not a hash"});
    CHECK(descendants_in(repositories.history("one two three"), repositories.read()).empty());
    repositories.must("cd clone; git checkout -q one");
    CHECK(descendants_in(repositories.history("three side one"), repositories.read()) ==
          repositories.hashes("three side"));
    CHECK(descendants_in(history, repositories.read()).at(0) == repositories.hash("two"));
    history.pop_back();
    for (const std::string depth : {"", "--depth=1"}) {
        CAPTURE(depth);
        const Checkout old = repositories.fetch("two", depth);
        CHECK(descendants_in(history, old) == repositories.hashes("three"));
        CHECK(descendants_in(repositories.history("one three"), old) ==
              repositories.hashes("three"));

        // `side` has the place of `three`, and was made after that had run.
        auto before = history;
        for (RecordedCommit& commit : before) commit.first_run = 1;
        CHECK(descendants_in(before, repositories.fetch("side", depth)).empty());
    }
    repositories.must("cd clone; git checkout -q topic");
    CHECK(descendants_in(history, repositories.read()).empty());
}

}  // namespace daisyflow::test
