// Which CI events and branches trigger a workflow.
#include "workflow/ci_triggers.h"

#include "tests/support/scratch.h"

namespace daisyflow {
namespace {

bool fires(const std::string& on, const std::string& event, const std::string& branch) {
    Diagnostics diagnostics("f");
    const auto triggers = read_triggers({parse_yaml(on, diagnostics), {"on"}, diagnostics});
    REQUIRE_FALSE(diagnostics.failed());
    return is_triggered(triggers, event, branch);
}

}  // namespace

TEST_CASE("events and branches trigger as on GitHub") {
    CHECK(fires("push", "push", ""));
    CHECK(fires("[push, pull_request]", "pull_request", "x"));
    CHECK_FALSE(fires("push", "schedule", ""));
    CHECK_FALSE(fires("", "push", "main"));
    CHECK(fires("schedule: [{cron: '0 0 */2 JAN-mar 1,5'}]", "schedule", "main"));
    CHECK(fires("push: {branches: main}", "push", "refs/heads/main"));
    CHECK_FALSE(fires("push: {branches: main}", "push", "main2"));
    CHECK_FALSE(fires("push: {branches: v1.0}", "push", "v1x0"));
    CHECK(fires("push: {branches: 'release/*'}", "push", "release/1"));
    CHECK_FALSE(fires("push: {branches: 'release/*'}", "push", "release/1/fix"));
    CHECK(fires("push: {branches: ['r/**', '!r/**-rc']}", "push", "r/1/fix"));
    CHECK_FALSE(fires("push: {branches: ['r/**', '!r/**-rc']}", "push", "r/1-rc"));
    CHECK(fires("push: {branches-ignore: wip}", "push", "main"));
    CHECK_FALSE(fires("push: {branches-ignore: wip}", "push", "wip"));
    CHECK_FALSE(fires("push: {tags: 'v*'}", "push", "main"));
    CHECK_THROWS_AS(fires("push: {branches: main}", "push", ""), InputError);
}

}  // namespace daisyflow
