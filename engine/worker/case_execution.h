// One case or build as it runs: its deadline, its log, and the processes that it starts.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "model/result.h"
#include "process/run_process.h"
#include "worker/case_log.h"
#include "worker/command/output_filter_processes.h"
#include "worker/task_context.h"

namespace daisyflow {

// Ends a case or build, with a status other than `passed`.
class CaseStopped : public std::runtime_error {
public:
    CaseStopped(Status case_status, const std::string& reason)
        : std::runtime_error(reason), status(case_status) {}
    Status status;
};

// The worker is to stop. What was under way gets no result.
class Interrupted : public std::exception {};

// One output stream of a command, kept for reading figures from.
struct CapturedOutput {
    static constexpr std::size_t most_bytes = 64U << 20U;
    std::string text;
    bool overflowed = false;
};

struct CapturedStreams {
    CapturedOutput output;
    CapturedOutput errors;
};

// A script and where it runs.
struct Script {
    const PreparedEnvironment* prepared = nullptr;
    std::string text;
    Environment environment;
    Path directory;
};

using StartProcess = std::function<Outcome(const Launch&)>;

class Execution {
public:
    // `index` is that of the build or case. `timeout_reason` is the reason given when `deadline`
    // passes. At `task_deadline` the task ends.
    Execution(TaskContext& task, std::size_t index, double deadline, std::string timeout_reason,
              double task_deadline);

    [[nodiscard]] TaskContext& task() const { return *task_; }
    [[nodiscard]] Result& result() { return result_; }
    [[nodiscard]] double time_left() const;
    void allow_at_least(double seconds);
    void warn(const std::string& warning);

    // What is started from now on keeps to this many cores; 0 for any.
    void pin_to(std::size_t cores) { pinned_cores_ = cores; }

    // These run something that is not timed. What it leaves running may stay until the end. They
    // throw a Verdict that starts with `what` unless it succeeds.
    void prepare(const std::string& what, const Launch& launch);
    void prepare(const std::string& what, const Script& script);

    // These run something that is timed, end what it leaves running, and give its outcome: nothing
    // if the task was suspended meanwhile, which spoils it. A launch's output is not logged.
    // `once_ended` is called before the filters of the script's output are waited for.
    [[nodiscard]] std::optional<Outcome> measure(const std::string& what, const Launch& launch,
                                                 CapturedStreams& captured);
    [[nodiscard]] std::optional<Outcome> measure(const std::string& what, const Script& script,
                                                 CapturedStreams* captured,
                                                 const std::vector<PipeReader>& drains,
                                                 const std::function<void()>& once_ended);

    // Of what was last measured.
    [[nodiscard]] const LeftoverProcesses& leftovers() const { return leftovers_; }
    [[nodiscard]] std::string log_tail() const;

    // Runs a source's pass, which is neither logged nor judged, and takes none of the case's time.
    [[nodiscard]] Outcome run_pass(const Launch& launch, double seconds,
                                   const std::vector<PipeReader>& drains,
                                   CapturedStreams& captured);

    // As much of `wanted` as the task has.
    [[nodiscard]] double time_for_passes(double wanted) const;

    [[nodiscard]] Outcome run_script(const Script& script, const StartProcess& start);

    // The worker's children of this moment are no leftovers of what is timed next.
    void exclude_current_children();

    // Runs `work`, ends what is left running, and gives the result of it all. A SystemError is
    // passed on: it is the task that has failed, not the work.
    [[nodiscard]] Result run_to_result(const std::function<void()>& work);

    // The last pass did not end well, and may have left the program's files half written.
    bool has_failed_pass = false;

    // `task_deadline` is the run's deadline, and not the task's time limit.
    bool ends_with_run = false;

    // The cause and the remedy where `task_deadline` leaves a pass too little time.
    [[nodiscard]] std::string why_passes_are_cut() const;

private:
    [[nodiscard]] Outcome run_untimed(Launch launch);
    [[nodiscard]] Outcome run_timed(Launch launch, CapturedStreams* captured, Log* output_log,
                                    Log* error_log, std::vector<PipeReader> drains,
                                    const std::function<void()>& once_ended = {});
    [[nodiscard]] Outcome run(const Launch& launch, std::vector<PipeReader> drains);
    [[nodiscard]] std::optional<Outcome> check_timed_outcome(const std::string& what,
                                                             const Outcome& outcome);
    void require_success(const std::string& what, const Outcome& outcome) const;

    TaskContext* task_;
    double deadline_;
    double task_deadline_;
    std::string timeout_reason_;
    Path log_name_;
    Log log_;
    Result result_;

    // Outlives each script, because a server that `setup` started goes on writing to it.
    std::optional<Pipe> background_;
    std::vector<ProcessEntry> excluded_;
    std::size_t pinned_cores_ = 0;
    int suspensions_ = 0;
    LeftoverProcesses leftovers_;
};

}  // namespace daisyflow
