#include "worker/execution.h"

#include <fmt/core.h>

#include <algorithm>
#include <csignal>

#include "base/error.h"
#include "base/error_message.h"
#include "base/installation.h"
#include "base/signals.h"
#include "base/time.h"
#include "worker/command_line.h"
#include "worker/container.h"
#include "worker/leftovers.h"
#include "worker/memory_kills.h"
#include "worker/secrets.h"

namespace daisyflow {
namespace {

constexpr int most_suspensions = 5;

// Slurm signals a job's processes one by one, so a command can be seen to die before our own
// signal has come.
constexpr double signal_delay = 0.3;

// Seconds for a filter from whose output no figure is read.
constexpr double time_for_unread_filters = 10;

Drain drain_into(const Pipe& pipe, Log* log, Transcript* transcript) {
    return {pipe.reader.get(), [log, transcript](std::string_view bytes) {
                if (log != nullptr) log->append(bytes);
                if (transcript == nullptr || transcript->overflowed) return;
                transcript->overflowed =
                    transcript->text.size() + bytes.size() > Transcript::most_bytes;
                if (!transcript->overflowed) transcript->text += bytes;
            }};
}

}  // namespace

Execution::Execution(TaskContext& task, std::size_t index, double deadline, std::string overtime,
                     double last_moment)
    : task_(&task),
      deadline_(deadline),
      last_moment_(last_moment),
      overtime_(std::move(overtime)),
      log_name_(RunDirectory::work_log(task.attempt, task.batch.purpose, index)),
      log_(task.directory.root() / log_name_),
      spared_(task.inherited_children) {}

double Execution::time_left() const {
    return deadline_ - steady_time();
}

void Execution::allow_at_least(double seconds) {
    deadline_ = std::max(deadline_, steady_time() + seconds);
}

void Execution::warn(const std::string& warning) {
    if (!contains(result_.warnings, warning)) result_.warnings.push_back(warning);
}

void Execution::prepare(const std::string& what, const Launch& launch) {
    judge(what, run_untimed(launch));
}

void Execution::prepare(const std::string& what, const Script& script) {
    judge(what, run_script(script, [this](const Launch& launch) { return run_untimed(launch); }));
}

std::optional<Outcome> Execution::measure(const std::string& what, const Launch& launch,
                                          Transcripts& transcripts) {
    return judge_timed(what, run_timed(launch, &transcripts, nullptr, &log_, {}));
}

std::optional<Outcome> Execution::measure(const std::string& what, const Script& script,
                                          Transcripts* transcripts,
                                          const std::vector<Drain>& drains,
                                          const std::function<void()>& once_ended) {
    return judge_timed(what, run_script(script, [&](Launch launch) {
                           launch.midwife = helper_program("midwife");
                           return run_timed(std::move(launch), transcripts, &log_, &log_, drains,
                                            once_ended);
                       }));
}

Outcome Execution::rehearse(const Launch& launch, double seconds, const std::vector<Drain>& drains,
                            Transcripts& transcripts) {
    const double left = time_left();
    const auto resume_case = [&] { deadline_ = std::min(steady_time() + left, last_moment_); };
    deadline_ = steady_time() + seconds;
    Outcome outcome;
    try {
        outcome = run_timed(launch, &transcripts, nullptr, nullptr, drains);
    } catch (const CannotStart&) {
        resume_case();
        throw;
    }
    resume_case();
    if (stop_requested()) throw Interrupted();
    return outcome;
}

double Execution::time_for_passes(double wanted) const {
    // For ending a pass that overruns, and for reading what the others left.
    constexpr double margin = 5;
    return std::min(wanted, last_moment_ - steady_time() - margin);
}

std::string Execution::why_passes_are_cut() const {
    return ends_with_run ? "the run's deadline cut that time short, so give a later --deadline"
                         : "the task's time limit cut that time short, so use a partition with a "
                           "longer time limit or max_task_time";
}

std::string Execution::log_tail() const {
    return log_.tail();
}

void Execution::spare_children() {
    spared_ = current_children();
}

Outcome Execution::run_untimed(Launch launch) {
    if (!background_) background_.emplace();
    launch.output = launch.errors = background_->writer.get();
    const Outcome outcome = run(launch, {});
    spare_children();
    return outcome;
}

Outcome Execution::run_timed(Launch launch, Transcripts* transcripts, Log* output_log,
                             Log* error_log, std::vector<Drain> drains,
                             const std::function<void()>& once_ended) {
    const Pipe output;
    const Pipe errors;
    launch.output = output.writer.get();
    launch.errors = errors.writer.get();
    take_continued();
    const bool keeps = transcripts != nullptr;
    drains.push_back(drain_into(output, output_log, keeps ? &transcripts->output : nullptr));
    drains.push_back(drain_into(errors, error_log, keeps ? &transcripts->errors : nullptr));
    const Outcome outcome = run(launch, drains);
    if (once_ended) once_ended();
    const bool is_read = keeps && outcome.succeeded();
    leftovers_ = finish_filters(
        spared_, drains,
        is_read ? deadline_ : std::min(deadline_, steady_time() + time_for_unread_filters));
    if (!is_read) leftovers_.unfinished.clear();
    if (!leftovers_.unfinished.empty())
        return {Outcome::End::timed_out, 0, outcome.seconds + leftovers_.filter_seconds};
    if (leftovers_.ended > 0 && outcome.succeeded() && error_log != nullptr) {
        warn("the command left processes running, which were ended; runtime does not cover them");
    }
    return outcome;
}

Outcome Execution::run(const Launch& launch, std::vector<Drain> drains) {
    if (stop_requested()) throw Interrupted();
    if (background_) drains.push_back(drain_into(*background_, &log_, nullptr));
    Watch watch{.deadline = deadline_,
                .drains = std::move(drains),
                .each_second = [this] { log_.flush(); },
                .reaps_orphans = true};
    // A child inherits our cores. We leave them at once, or reading its output would slow it down.
    if (pinned_cores_ > 0) {
        task_->topology().pin_thread(0, pinned_cores_);
        watch.once_started = [this] { task_->topology().unpin_thread(); };
    }
    const Outcome outcome = run_process(launch, watch);
    deadline_ += outcome.suspended;
    log_.flush();
    return outcome;
}

Outcome Execution::run_script(const Script& script, const Start& start) {
    if (!script.stage->container.empty())
        return run_in_container(script, task_->exchange_file(), start);
    Launch launch{plain_words(script.text, script.environment), &script.environment,
                  script.directory};
    if (!launch.arguments.empty()) {
        try {
            return start(launch);
        } catch (const CannotStart&) {
            // The shell knows its own words, runs a script without #!, and says what is missing.
        }
    }
    launch.arguments = host_shell_arguments(script.text);
    return start(launch);
}

std::optional<Outcome> Execution::judge_timed(const std::string& what, const Outcome& outcome) {
    if (!take_continued()) {
        judge(leftovers_.unfinished.empty()
                  ? what
                  : fmt::format("{} ended, but the filter that reads its output, '{}',", what,
                                leftovers_.unfinished),
              outcome);
        return outcome;
    }
    sleep_unless_stopped(signal_delay);
    if (stop_requested()) throw Interrupted();
    if (++suspensions_ > most_suspensions) {
        throw Verdict(Status::failed,
                      "the task is suspended again and again, so nothing can be timed; "
                      "use a partition without time slicing");
    }
    warn("the task was suspended during a repetition, which was run again");
    deadline_ += outcome.seconds - outcome.suspended;
    return std::nullopt;
}

void Execution::judge(const std::string& what, const Outcome& outcome) const {
    if (outcome.died_of(SIGTERM) || outcome.died_of(SIGKILL)) sleep_unless_stopped(signal_delay);
    // Even a success is not believed then: a program may answer SIGTERM by ending early and well.
    if (stop_requested()) throw Interrupted();
    if (outcome.succeeded()) return;
    if (outcome.end == Outcome::End::timed_out)
        throw Verdict(Status::timeout, what + " " + overtime_);
    if (outcome.died_of(SIGKILL) && take_memory_kills()) {
        throw Verdict(Status::failed, what +
                                          " was killed for running out of memory; make the "
                                          "problem smaller, or raise 'memory' under 'slurm'");
    }
    throw Verdict(Status::failed, what + " " + outcome.describe());
}

Result Execution::conclude(const std::function<void()>& work) {
    result_.started = wall_time();
    result_.status = Status::passed;
    std::exception_ptr not_its_fault;
    try {
        work();
    } catch (const Verdict& verdict) {
        result_.status = verdict.status;
        result_.reason = verdict.what();
    } catch (const Interrupted&) {
        not_its_fault = std::current_exception();
    } catch (const SystemError&) {
        not_its_fault = std::current_exception();  // a full disk, say
    } catch (const std::exception& error) {
        result_.status = Status::failed;
        result_.reason = message_of(error);
    }
    if (task_->known_topology) task_->topology().unpin_thread();  // after a start that failed
    end_leftovers(task_->inherited_children);
    log_.close();
    if (not_its_fault) std::rethrow_exception(not_its_fault);
    result_.finished = wall_time();
    if (!log_.is_empty()) result_.log = log_name_;
    if (!log_.trouble().empty()) warn("the log is incomplete: " + log_.trouble());
    if (result_.status != Status::passed) result_.tail = log_.tail();
    remove_secrets(result_);
    return std::move(result_);
}

}  // namespace daisyflow
