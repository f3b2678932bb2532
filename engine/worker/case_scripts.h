// The environment, working directory and output folders of one case's scripts.
#pragma once

#include <cstddef>
#include <string>

#include "worker/case_execution.h"
#include "worker/workspace/case_directory.h"

namespace daisyflow {

class CaseScripts {
public:
    CaseScripts(std::size_t index, Execution& execution);
    CaseScripts(const CaseScripts&) = delete;
    CaseScripts& operator=(const CaseScripts&) = delete;

    // Removes the output folders that stayed empty.
    ~CaseScripts();

    [[nodiscard]] const Case& one() const { return *case_; }
    [[nodiscard]] const Benchmark& benchmark() const { return *benchmark_; }

    // With an empty $DAISYFLOW_OUTPUT of its own, named after `step_name`.
    [[nodiscard]] Script make(const std::string& text, const std::string& step_name);

    // After the last script: ends what is still running, and keeps what was written in the
    // workspace.
    void keep_written_files(bool has_failed);

    // Where the worker finds a path that a script names.
    [[nodiscard]] Path on_host(const Path& path) const;

    // Whether no other task can be writing to that path.
    [[nodiscard]] bool is_private(const Path& path) const;

private:
    Execution* execution_;
    const Case* case_;
    const Benchmark* benchmark_;
    CaseWorkspace workspace_;
    const PreparedEnvironment* prepared_;
    Pairs variables_;
    Path output_;  // relative to the run directory
    Strings step_names_;
};

// After a task's last case.
void remove_spare_output(const TaskContext& task);

}  // namespace daisyflow
