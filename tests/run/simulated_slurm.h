// A run with a real directory, and a queue in memory in place of Slurm.
#pragma once

#include <unistd.h>

#include <functional>

#include "base/time.h"
#include "run/run.h"
#include "run/slurm_job_requests.h"
#include "tests/support/workflows.h"

namespace daisyflow::test {

using Phase = JobState::Phase;

struct Queue {
    std::vector<JobRequest> arrays;
    std::vector<JobState> jobs;
    Strings cancelled;
    bool loses_answers = false;
    bool is_down = false;
    double started = 0;
    std::vector<JobRequest> requests;  // all, whether accepted or not
    std::vector<ClusterPartition> partitions;
    // Returns the answer to a request that is not accepted.
    std::function<std::optional<SubmitResult>(const JobRequest&)> rule;
};

class FakeSlurm : public Dispatcher {
public:
    explicit FakeSlurm(Queue& queue) : queue_(queue) {}

    std::optional<SubmitResult> submit(const JobRequest& request) override {
        queue_.requests.push_back(request);
        if (auto answer = queue_.rule ? queue_.rule(request) : std::nullopt) return answer;
        const std::string job = std::to_string(queue_.jobs.size() + 1);
        if (request.tasks > 0) queue_.arrays.push_back(request);
        for (std::size_t task = 0; task < std::max<std::size_t>(request.tasks, 1); ++task) {
            queue_.jobs.push_back({request.token, job, {task}});
        }
        if (queue_.loses_answers) return std::nullopt;
        return SubmitResult{SubmitResult::Answer::accepted, job, "", wall_time()};
    }
    std::vector<JobState> poll(const std::string& prefix, const Pairs& /*known*/) override {
        if (queue_.is_down) throw Unreachable("down");
        auto jobs = queue_.jobs;
        std::erase_if(jobs, [&](const JobState& job) { return !job.token.starts_with(prefix); });
        return jobs;
    }
    void cancel(const Strings& jobs) override {
        queue_.cancelled.insert(queue_.cancelled.end(), jobs.begin(), jobs.end());
    }
    [[nodiscard]] std::string own_job() const override { return ""; }
    void requeue(const std::string& /*job*/) override { FAIL("no keeper runs here"); }
    Cluster describe() override {
        return {.partitions = queue_.partitions, .started = queue_.started};
    }
    std::vector<DrainResult> drain(const Pairs& /*reasons*/) override {
        throw std::logic_error("no node is drained in these tests");
    }

private:
    Queue& queue_;
};

// Three cases for one task.
struct SimulatedRun {
    SimulatedRun() {
        plan.run = "run";
        plan.user = ::getuid();
        plan.keeper.partitions = {"p"};
        plan.targets[0].max_jobs = 4;
        directory.create(plan, "", {});
    }

    // Takes one step as a new client that knows only the run directory, and returns the statuses.
    std::string step() {
        Run run(directory, plan, std::make_unique<FakeSlurm>(queue));
        run.advance();
        return statuses_at(wall_time());
    }

    std::string statuses_at(double time) {
        const Run run(directory, plan, std::make_unique<FakeSlurm>(queue));
        Strings all;
        for (const WorkState& one : run_state(plan, run.records(), time).cases) {
            all.emplace_back(name_of(one.status));
            if (!one.reason.empty()) reason = one.reason;
        }
        return join(all, " ");
    }

    [[nodiscard]] std::size_t last_batch() const {
        return batch_of(queue.arrays.back().token).value();
    }

    void record(const std::string& attempt, TaskRecord record) const {
        record.batch = last_batch();
        open_for_append(directory.records() / (attempt + ".jsonl"))
            .write_all(encode(record), attempt);
    }

    void pass(const std::string& attempt, std::size_t index, double finished = 1,
              Status status = Status::passed) const {
        record(attempt, {.kind = TaskRecord::Kind::result,
                         .index = index,
                         .result = Result{.status = status, .finished = finished}});
    }

    void end_last_array(const std::string& state) {
        for (JobState& job : queue.jobs) {
            if (job.token != queue.arrays.back().token) continue;
            job.phase = Phase::ended;
            job.state = state;
        }
    }

    test::Scratch scratch;
    RunDirectory directory{scratch.path()};
    Plan plan = test::expand_benchmark("command: x, matrix: {n: 1..3}").plan;
    Queue queue;
    std::string reason;
};

}  // namespace daisyflow::test
