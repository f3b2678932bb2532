#include "run/run.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>

#include "base/process_table.h"
#include "base/time.h"
#include "dispatch/limits.h"
#include "dispatch/local.h"
#include "dispatch/slurm.h"
#include "run/absence.h"
#include "run/judging.h"
#include "run/packing.h"
#include "run/reconcile.h"
#include "run/reporting.h"
#include "run/requests.h"
#include "run/validation.h"
#include "store/batch_check.h"
#include "store/local_turn.h"
#include "store/terms.h"

namespace daisyflow {
namespace {

std::unique_ptr<Dispatcher> dispatcher_for(const Plan& plan) {
    if (plan.local) return std::make_unique<LocalDispatcher>();
    return std::make_unique<SlurmDispatcher>(plan.slurm_conf);
}

}  // namespace

Run::Run(const RunDirectory& directory) : Run(directory, directory.read_plan()) {}

Run::Run(RunDirectory directory, Plan plan, std::unique_ptr<Dispatcher> dispatcher)
    : directory_(std::move(directory)),
      plan_(std::move(plan)),
      dispatcher_(dispatcher ? std::move(dispatcher) : dispatcher_for(plan_)) {
    look();
}

void Run::look() {
    if (directory_.was_removed()) stop_removed_run();
    const bool has_ended = directory_.is_finished();
    const auto summary = directory_.read_summary();
    const auto reported = summary ? summary->tally : directory_.read_reported_tally();
    directory_.read_new_batches(facts_);
    extend(plan_, facts_.resumptions);
    check_batches(plan_, facts_, directory_);
    records_.read_new(directory_, facts_);
    survey_ = survey(plan_, facts_, wall_time());
    // A result that came after the end, or a `resume`, calls for a new report.
    const bool has_report = reported && (summary ? summary->resumptions >= facts_.resumptions.size()
                                                 : path_exists(directory_.report_file()));
    finished_ = has_ended && has_report && *reported == survey_.tally;
    awaits_records_ = false;
    if (finished_) {
        survey_.tally = *reported;
    } else if (has_report) {
        compare_with_report(*reported);
    }
}

void Run::compare_with_report(const Tally& reported) {
    const auto results_in = [](const Tally& tally) {
        return tally.of(Status::passed) + tally.of(Status::failed) + tally.of(Status::timeout);
    };
    if (survey_.is_complete() && results_in(survey_.tally) >= results_in(reported)) return;
    std::error_code is_gone;
    const auto written = std::filesystem::last_write_time(directory_.report_file(), is_gone);
    const std::chrono::duration<double> age = decltype(written)::clock::now() - written;
    // A `resume` removes the report, and may have done so since it was read.
    if (is_gone && !directory_.is_finished()) return;
    awaits_records_ = !plan_.local && !is_gone && age.count() < record_delay;
    if (awaits_records_) return;
    throw SystemError(fmt::format(
        "the files in {} and {} are damaged: they hold {} of the run's {} results; restore them "
        "from a backup. The report that was written at its end stays as it is, in {} and "
        "report.html",
        directory_.records().string(), directory_.batches().string(), results_in(survey_.tally),
        results_in(reported), directory_.report_file().string()));
}

void Run::stop_removed_run() {
    try {
        Strings jobs;
        for (const JobState& state :
             dispatcher_->poll(token_prefix(plan_), jobs_to_watch(plan_, facts_, survey_))) {
            if (state.phase != JobState::Phase::ended && state.job != own_job_)
                add_new(jobs, state.job);
        }
        dispatcher_->cancel(jobs);
    } catch (const SystemError&) {
        // A worker also stops by itself when it finds the run gone.
    }
    throw SystemError(fmt::format("{} was removed, so the run has been stopped; submit it again",
                                  directory_.root().string()));
}

void Run::advance() {
    look();
    act_on_look();
}

void Run::act_on_look() {
    if (finished_ || awaits_records_) return;
    // Slurm would show us none of its jobs, and we would submit them again as our own.
    if (plan_.user != ::getuid()) {
        throw Unreachable(
            fmt::format("the run is user {}'s, and only they can move it forward", plan_.user));
    }
    const Terms terms = survey_.is_complete() ? Terms() : enforce_terms(directory_, wall_time());
    if (!survey_.is_complete()) reconcile();
    if (survey_.is_complete() && conclude()) {
        try {
            states_ = dispatcher_->poll(token_prefix(plan_), jobs_to_watch(plan_, facts_, survey_));
            cancel_needless_jobs();
        } catch (const SystemError&) {
            // A keeper that is left behind finds the run finished, and ends.
        }
        return;
    }
    cancel_needless_jobs();
    is_held_ = false;
    // A local keeper's start would disturb the first case; one on Slurm waits for the tasks' ids.
    if (plan_.local) ensure_keeper();
    if (!facts_.is_cancelled()) submit_missing();
    if (!plan_.local) ensure_keeper();
    ensure_alarm(terms.deadline);
    if (!plan_.local) ensure_backup_keeper();
}

void Run::measure_again(Resumption more) {
    more.first_batch = facts_.batches.size();
    directory_.record_resumption(facts_.resumptions.size(), more);
    look();
}

void Run::look_again_meanwhile(const Strings& awaited) {
    if (survey_.is_complete() || facts_.is_cancelled() ||
        !next_batches(plan_, facts_, survey_).empty() ||
        std::exchange(judged_when_settled_, survey_.tally.settled()) == survey_.tally.settled())
        return;
    Survey without = survey_;
    for (const auto& node : awaited) without.absent.emplace(node, "");
    Report report = make_report(plan_, directory_, without);
    if (auto more = judge_validation(report, without)) measure_again(std::move(*more));
}

bool Run::conclude() {
    Report report = make_report(plan_, directory_, survey_);
    auto more = plan_.validation ? judge_validation(report, survey_) : judge_run(report, survey_);
    if (more && !facts_.is_cancelled()) {
        measure_again(std::move(*more));
        return false;
    }
    if (plan_.validation) act_on_verdicts(report, directory_, facts_, *dispatcher_);
    const Summary unjudged = summary();
    survey_.tally = report.tally;
    finish_run(std::move(report), directory_, unjudged);
    finished_ = true;
    return true;
}

void Run::reconcile() {
    polled_batches_ = static_cast<std::size_t>(
        std::ranges::find_if(facts_.batches, [](const auto& state) { return !state.submission; }) -
        facts_.batches.begin());
    states_ = dispatcher_->poll(token_prefix(plan_), jobs_to_watch(plan_, facts_, survey_));
    // Records after the poll, so that a task which has ended has been heard out.
    records_.read_new(directory_, facts_);
    survey_ = survey(plan_, facts_, wall_time());
    record_endings(directory_, facts_, survey_, states_, *dispatcher_);
    const Strings awaited = give_up_absent_nodes(plan_, directory_, facts_, survey_, states_,
                                                 *dispatcher_, wall_time());
    settle_claims(directory_, facts_, states_, wall_time());
    look();
    if (plan_.validation && !awaited.empty()) look_again_meanwhile(awaited);

    waiting_.clear();
    if (const std::string other = plan_.local ? run_with_local_turn() : "";
        !other.empty() && other != plan_.run)
        waiting_.push_back(fmt::format("run {} is measuring on this machine", other));
    for (const JobState& state : states_) {
        const auto number = batch_of(state.token);
        if (state.phase != JobState::Phase::pending || !number || *number >= facts_.batches.size())
            continue;
        const Batch& batch = facts_.batches[*number].batch;
        if (batch.purpose == Purpose::keep || state.reason == "None") continue;
        const std::string reason = fmt::format(
            "{}: {}", plan_.target_of(batch.shape).name,
            plan_.shapes[batch.shape].nodes.empty() ? state.reason : brief_reason(state.reason));
        add_new(waiting_, reason);
    }
}

bool Run::is_needless(const JobState& state, std::size_t number) const {
    const BatchState& batch = facts_.batches[number];
    if (batch.submission && !batch.accepted()) return true;
    // A worker that has done its work, like a keeper job, is left to end by itself.
    const bool is_keeper = batch.batch.purpose == Purpose::keep;
    if (finished_) return state.phase == JobState::Phase::pending || (is_keeper && plan_.local);
    if (is_keeper) return false;  // it sees even a cancelled run to its end
    const auto is_given_up = [](const auto& entry) {
        return entry.second.cause == Ending::Cause::unavailable;
    };
    return facts_.is_cancelled() || std::ranges::any_of(batch.endings, is_given_up) ||
           !lasting_limit(state.reason).empty() ||
           is_long_over(number, facts_, survey_, wall_time());
}

void Run::cancel_needless_jobs() {
    Strings jobs;
    for (const JobState& state : states_) {
        const auto number = batch_of(state.token);
        if (state.phase == JobState::Phase::ended || state.job == own_job_ || !number ||
            *number >= facts_.batches.size())
            continue;
        if (!contains(jobs, state.job) && is_needless(state, *number)) jobs.push_back(state.job);
    }
    dispatcher_->cancel(jobs);
}

void Run::submit_missing() {
    for (const auto& earlier : plan_.after) {
        if (!RunDirectory(earlier).has_plan() || RunDirectory(earlier).is_finished()) continue;
        waiting_.push_back(fmt::format("run {} is first", Path(earlier).filename().string()));
        return;
    }
    for (Batch& batch : next_batches(plan_, facts_, survey_)) {
        const Purpose purpose = batch.purpose;
        const std::size_t shape = batch.shape;
        const bool is_due = wall_time() >= hold_on(facts_, purpose, shape).until;
        if (is_due && !submit(std::move(batch))) break;
        const Hold hold = hold_on(facts_, purpose, shape);
        if (hold.deferrals == 0) continue;
        is_held_ = true;
        waiting_.push_back(
            fmt::format("{}: not yet accepted: {}", plan_.target_of(shape).name, hold.message));
    }
    survey_ = survey(plan_, facts_, wall_time());
}

bool Run::submit(Batch batch, const Strings& after_any, double begin) {
    const std::size_t number = facts_.batches.size();
    batch.claimant = identity_of(::getpid());
    batch.claimed = wall_time();
    if (!directory_.claim_batch(number, batch)) return false;
    JobRequest request = request_for(plan_, directory_, number, batch);
    request.after_any = after_any;
    request.begin = begin;
    if (const auto answer = dispatcher_->submit(request))
        directory_.record_submission(number, *answer);
    // Only our own batch is added: were somebody else's, the work already packed could be theirs.
    facts_.batches.push_back({std::move(batch), directory_.read_submission(number)});
    return true;
}

Summary Run::summary() const {
    Summary summary{plan_.run, plan_.workflow, plan_.created, directory_.root(), survey_.tally};
    summary.resumptions = facts_.resumptions.size();
    if (survey_.is_complete()) return summary;
    summary.waiting = waiting_;
    for (std::size_t i = 0; i < plan_.builds.size(); ++i) {
        if (survey_.builds[i].status == Status::running)
            summary.waiting.push_back(plan_.builds[i].id + " is running");
    }
    return summary;
}

Report Run::report() const {
    return make_report(plan_, directory_, survey_);
}

}  // namespace daisyflow
