#include "run/survey.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace daisyflow {
namespace {

using Cause = Ending::Cause;

// What the starts of one task have recorded between them. There is more than one only where Slurm
// started a task twice.
struct Testimony {
    bool made_progress = false;
    std::optional<Exit> exit;
    std::optional<std::size_t> under_way;
};

void settle(Standing& standing, Status status, std::string reason) {
    standing.status = status;
    standing.reason = std::move(reason);
}

// Of a measurement before the case's latest one.
void take_earlier_result(Standing& standing, std::size_t batch, const Result& result) {
    const auto number = static_cast<std::size_t>(
        std::ranges::upper_bound(standing.earlier_since, batch) - standing.earlier_since.begin());
    if (number == 0) return;
    const Result*& kept = number == 1 ? standing.first : standing.repeats[number - 2];
    if (kept == nullptr || result.finished < kept->finished) kept = &result;
}

class Surveyor {
public:
    Surveyor(const Plan& plan, const Facts& facts, double now)
        : plan_(plan), facts_(facts), now_(now) {
        survey_.builds.resize(plan.builds.size());
        survey_.cases.resize(plan.cases.size());
        for (const Resumption& resumption : facts.resumptions) {
            for (const std::size_t i : resumption.builds)
                survey_.builds.at(i).since = resumption.first_batch;
            for (const std::size_t i : resumption.cases) {
                Standing& standing = survey_.cases.at(i);
                standing.earlier_since.push_back(
                    std::exchange(standing.since, resumption.first_batch));
                if (!resumption.confirms) standing.earlier_since.clear();
                standing.repeats.resize(std::max<std::size_t>(standing.earlier_since.size(), 1) -
                                        1);
            }
        }
    }

    Survey survey() && {
        find_absent_nodes();
        for (const auto& [name, attempt] : facts_.attempts) take_results(name, attempt);
        for (std::size_t number = 0; number < facts_.batches.size(); ++number) {
            for (std::size_t task = 0; task < facts_.batches[number].batch.tasks.size(); ++task)
                weigh_task({number, task});
        }
        for (Standing& build : survey_.builds) apply_cancel(build);
        for (std::size_t i = 0; i < plan_.cases.size(); ++i) {
            conclude_case(plan_.cases[i], survey_.cases[i]);
            survey_.tally.add(survey_.cases[i].status);
        }
        return std::move(survey_);
    }

private:
    std::vector<Standing>& standings_of(std::size_t batch) {
        return facts_.batches[batch].batch.purpose == Purpose::build ? survey_.builds
                                                                     : survey_.cases;
    }

    void find_absent_nodes() {
        const auto is_a_resume = [](const Resumption& one) { return !one.confirms; };
        const auto last =
            std::find_if(facts_.resumptions.rbegin(), facts_.resumptions.rend(), is_a_resume);
        const bool was_resumed = last != facts_.resumptions.rend();
        for (const Target& target : plan_.targets) {
            for (const ClusterNode& node : target.pinned) {
                if (!node.usable && !was_resumed) survey_.absent[node.name] = node.describe_state();
            }
        }
        for (std::size_t number = was_resumed ? last->first_batch : 0;
             number < facts_.batches.size(); ++number) {
            for (const auto& [task, ending] : facts_.batches[number].endings)
                survey_.absent.insert(ending.absent.begin(), ending.absent.end());
        }
    }

    // Where work ran twice, the result that was finished first counts.
    void take_results(const std::string& name, const Attempt& attempt) {
        if (attempt.batch >= facts_.batches.size()) return;  // its batch has yet to show here
        auto& standings = standings_of(attempt.batch);
        for (const auto& [index, result] : attempt.results) {
            Standing& standing = standings.at(index);
            if (attempt.batch < standing.since) {
                take_earlier_result(standing, attempt.batch, result);
                continue;
            }
            if (standing.result != nullptr && standing.result->finished <= result.finished)
                continue;
            standing.result = &result;
            standing.status = result.status;
        }
        Testimony& testimony = testimonies_[{attempt.batch, attempt.task}];
        testimony.made_progress =
            testimony.made_progress || !attempt.results.empty() || attempt.under_way;
        if (attempt.exit) testimony.exit = attempt.exit;
        if (!attempt.under_way) return;
        testimony.under_way = attempt.under_way;
        const std::string*& last = standings.at(*attempt.under_way).attempt;
        if (last == nullptr || facts_.attempts.at(*last).batch <= attempt.batch) last = &name;
    }

    void weigh_task(TaskId id) {
        const BatchState& state = facts_.batches[id.batch];
        const Testimony& testimony = testimonies_[{id.batch, id.task}];
        const auto ending = state.endings.find(id.task);
        const bool has_ended = ending != state.endings.end();
        const bool left_in_order = testimony.exit && testimony.exit != Exit::interrupted;
        const bool is_active = state.accepted() && !has_ended && !left_in_order;
        if (is_active) survey_.active.push_back(id);
        // No job's end tells that a pinned one has waited too long.
        const bool may_wait_in_vain =
            is_active && !testimony.made_progress &&
            (plan_.validation || !plan_.shapes[state.batch.shape].nodes.empty());
        if (!state.submission || may_wait_in_vain) survey_.waits_for_time = true;

        for (const std::size_t index : state.batch.tasks[id.task]) {
            Standing& standing = standings_of(id.batch).at(index);
            if (id.batch < standing.since) continue;
            if (has_ended && ending->second.cause == Cause::broken && testimony.under_way == index)
                standing.breakdown = ending->second.message;
            if (is_settled(standing.status)) continue;
            standing.batch = id.batch;
            standing.task = id.task;
            standing.assigned = is_active || !state.submission;
            standing.status = is_active && !testimony.exit && testimony.under_way == index
                                  ? Status::running
                                  : Status::pending;
            if (standing.assigned) continue;
            if (state.submission->answer == Submission::Answer::refused) {
                settle(standing, Status::lost, "its job was refused: " + state.submission->message);
            } else if (left_in_order) {
                if (testimony.exit == Exit::done || !testimony.made_progress)
                    strike(standing, "its record is damaged");
            } else if (has_ended) {
                weigh_ending(standing, ending->second, testimony, testimony.under_way == index);
            }
        }
    }

    void weigh_ending(Standing& standing, const Ending& ending, const Testimony& testimony,
                      bool was_under_way) {
        if (facts_.is_cancelled()) return;
        if (ending.cause == Cause::cancelled) {
            settle(standing, Status::cancelled, ending.message);
            return;
        }
        if (ending.cause == Cause::unfit) {
            settle(standing, Status::lost, ending.message);
            return;
        }
        if (ending.cause == Cause::unavailable) {
            if (ending.absent.empty()) settle(standing, Status::skipped, ending.message);
            return;
        }

        // Trying again is harmless, so only a task that ended well, and a verdict, wait for
        // records.
        const bool is_last = standing.strikes + 1 >= most_attempts;
        const bool may_have_results =
            ending.cause == Cause::completed || (ending.cause == Cause::unknown && is_last);
        if (may_have_results && !plan_.local && now_ < ending.time + record_delay) {
            standing.assigned = survey_.waits_for_time = true;
        } else if (was_under_way || !testimony.made_progress) {
            strike(standing, ending.message);
        }
    }

    static void strike(Standing& standing, const std::string& message) {
        if (++standing.strikes < most_attempts) return;
        settle(standing, Status::lost,
               fmt::format("tried {} times; the last time {}", most_attempts, message));
    }

    void apply_cancel(Standing& standing) const {
        if (facts_.is_cancelled() && !is_settled(standing.status) && !standing.assigned) {
            settle(standing, Status::cancelled, facts_.cancel_reason);
        }
    }

    // In a validation the node that it ran on may be the cause.
    [[nodiscard]] std::string fate_of(const Standing& build) const {
        if (build.status == Status::skipped) return "did not run";
        return plan_.validation && build.result != nullptr ? "failed on " + build.result->node
                                                           : "failed";
    }

    void conclude_case(const Case& one, Standing& standing) const {
        if (!one.skip_reason.empty()) settle(standing, Status::skipped, one.skip_reason);
        for (const auto& node : plan_.shapes[one.shape].nodes) {
            const auto found = survey_.absent.find(node);
            if (found != survey_.absent.end() && !is_settled(standing.status) && !standing.assigned)
                settle(standing, Status::skipped, fmt::format("{}: {}", node, found->second));
        }
        const Standing* build = one.build ? &survey_.builds.at(*one.build) : nullptr;
        if (!is_settled(standing.status) && build != nullptr && is_settled(build->status) &&
            build->status != Status::passed) {
            const std::string& reason =
                build->result != nullptr ? build->result->reason : build->reason;
            const bool has_failed = build->result != nullptr && build->status != Status::lost;
            settle(standing, has_failed ? Status::failed : build->status,
                   build->status == Status::cancelled
                       ? reason
                       : fmt::format("{} {}: {}", plan_.builds[*one.build].id, fate_of(*build),
                                     reason));
        }
        // A case is not called cancelled while its build may still be running.
        if (build == nullptr || is_settled(build->status)) apply_cancel(standing);
        if (standing.first == nullptr ||
            (standing.status != Status::passed && standing.status != Status::cancelled))
            return;
        standing.repeats.push_back(std::exchange(standing.result, standing.first));
        settle(standing, standing.first->status, "");
    }

    const Plan& plan_;
    const Facts& facts_;
    double now_;
    Survey survey_;
    std::map<std::pair<std::size_t, std::size_t>, Testimony> testimonies_;
};

}  // namespace

Survey survey(const Plan& plan, const Facts& facts, double now) {
    return Surveyor(plan, facts, now).survey();
}

}  // namespace daisyflow
