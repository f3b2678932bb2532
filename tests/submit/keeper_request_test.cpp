#include "submit/keeper_request.h"

#include "tests/run/simulated_slurm.h"

namespace daisyflow::test {
namespace {

using SiteRule = std::function<bool(const JobRequest&)>;

class SlurmWithRule : public FakeSlurm {
public:
    SlurmWithRule(Queue& queue, SiteRule accepts)
        : FakeSlurm(queue), accepts_(std::move(accepts)) {}

    Strings test(const std::vector<JobRequest>& requests) override {
        return {accepts_(requests.at(0)) ? "" : "no"};
    }

private:
    SiteRule accepts_;
};

KeeperSettings keeper_under(const SiteRule& rule, const Site& site = {},
                            const QosMinimums& minimums = {}) {
    Plan plan = expand_benchmark(
                    "command: x, timeout: 1h, slurm: {qos: q, nodes: 4, cpus: 16, gpus: 'a10:4', "
                    "memory: 64G, constraint: fast, options: [--licenses=x:1, --wckey=k]}")
                    .plan;
    plan.keeper = {.partitions = {plan.targets.at(0).name}, .time_limit = 300};
    Queue queue;
    SlurmWithRule slurm(queue, rule);
    fit_keeper_request(plan, site, {}, minimums, slurm);
    return plan.keeper;
}

}  // namespace

TEST_CASE("a keeper asks for what the site demands, and for nothing more") {
    Resources expected{.qos = "q", .exclusive = false, .options = {"--wckey=k"}};
    const auto any = [](const JobRequest&) { return true; };
    CHECK(keeper_under(any).resources == expected);

    expected.gpus = "a10:2";
    CHECK(keeper_under(any, {}, {{"q", {{"gres/gpu", 2}}}}).resources == expected);

    const KeeperSettings large = keeper_under([](const JobRequest& job) {
        return job.resources.nodes >= 2 && job.resources.cpus >= 5 && job.time_limit >= 600 &&
               job.resources.gpus > "a10:1" && job.resources.names_memory();
    });
    expected.nodes = 2;
    expected.cpus = 5;
    expected.memory = 1U << 30U;
    CHECK(large.resources == expected);
    CHECK(large.time_limit == 600);

    const KeeperSettings marked = keeper_under([](const JobRequest& job) {
        return job.resources.exclusive && !job.resources.constraint.empty() &&
               job.resources.options.size() == 2;
    });
    CHECK(marked.resources == Resources{.qos = "q",
                                        .constraint = "fast",
                                        .cpus = 1,
                                        .nodes = 1,
                                        .options = {"--licenses=x:1", "--wckey=k"}});
    CHECK(marked.time_limit == 300);
}

TEST_CASE("the keepers' own settings win, and are named if Slurm refuses them") {
    const Site site{.keeper_slurm = {{"qos", "service"}}};
    CHECK(keeper_under([](const JobRequest&) { return true; }, site).resources.qos == "service");
    CHECK_THROWS_AS(
        keeper_under([](const JobRequest& job) { return job.resources.qos == "q"; }, site),
        InputError);
}

}  // namespace daisyflow::test
