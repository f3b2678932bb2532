#include "worker/case_runner.h"

#include <fmt/core.h>

#include <exception>

#include "base/exception_message.h"
#include "model/work_kind.h"
#include "worker/case_result.h"
#include "worker/command/command_case_runner.h"
#include "worker/kernel_case_runner.h"

namespace daisyflow {
namespace {

// Seconds that `teardown` gets even after the case has used up its time.
constexpr double least_teardown_time = 15;

Measurement measure_work(CaseScripts& scripts, TaskContext& task, Execution& execution) {
    const bool is_command = work_kind(scripts.benchmark()).runner == WorkKind::Runner::command;
    return (is_command ? measure_command : measure_kernel)(scripts, task, execution);
}

void run_scripts(CaseScripts& scripts, TaskContext& task, Execution& execution) {
    const Benchmark& benchmark = scripts.benchmark();
    std::exception_ptr first_failure;
    Measurement measured;
    try {
        if (!benchmark.setup.empty())
            execution.prepare("setup", scripts.make(benchmark.setup, "setup"));
        measured = measure_work(scripts, task, execution);
        set_result_from_parts(std::move(measured.parts), benchmark, task.partition(), execution);
    } catch (const std::runtime_error&) {
        first_failure = std::current_exception();
    }
    try {
        execution.pin_to(0);
        execution.allow_at_least(least_teardown_time);
        if (!benchmark.teardown.empty())
            execution.prepare("teardown", scripts.make(benchmark.teardown, "teardown"));
    } catch (const std::runtime_error& error) {
        if (!first_failure && !measured.has_failed_pass) throw;
        execution.warn(
            message_of(error) +
            std::string(first_failure ? "" : ", after a counting pass that did not end well"));
    }
    if (first_failure) std::rethrow_exception(first_failure);
}

}  // namespace

void run_case(std::size_t index, TaskContext& task, Execution& execution) {
    const auto threads = static_cast<std::size_t>(task.plan.cases.at(index).threads);
    if (threads > 0 && !task.resources().has_ranks() && threads > task.cores()) {
        throw CaseStopped(Status::skipped, fmt::format("it needs {} cores, and the task has {}",
                                                       threads, task.cores()));
    }
    execution.result().circumstances = task.node().circumstances;
    CaseScripts scripts(index, task, execution);
    try {
        run_scripts(scripts, task, execution);
    } catch (const std::exception&) {
        scripts.keep_written_files(true);
        throw;
    }
    scripts.keep_written_files(false);
}

}  // namespace daisyflow
