#include "worker/case_scripts.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cstdio>

#include "worker/environment/apptainer.h"
#include "worker/environment/software_environment.h"
#include "worker/leftover_processes.h"

namespace daisyflow {
namespace {

Pairs variables_of(const Case& one, const Resources& resources) {
    Pairs variables;
    // Since Slurm 22.05 srun no longer takes this from the job.
    if (resources.cpus > 0)
        variables.emplace_back("SRUN_CPUS_PER_TASK", std::to_string(resources.cpus));
    if (one.threads > 0) {
        variables.emplace_back("OMP_NUM_THREADS", std::to_string(one.threads));
        variables.emplace_back("OMP_PLACES", "cores");
        variables.emplace_back("OMP_PROC_BIND", "close");
    }
    variables.insert(variables.end(), one.parameters.begin(), one.parameters.end());
    return variables;
}

constexpr const char* first_occasion = "1";

// Whether a case's folder holds just that of its first repetition, as it was made.
bool is_untouched(const Path& folder) {
    namespace fs = std::filesystem;
    std::error_code error;
    fs::directory_iterator entry(folder, error);
    if (error || entry == fs::directory_iterator() || entry->path().filename() != first_occasion)
        return false;
    const fs::file_status inner = fs::symlink_status(entry->path(), error);
    return fs::is_directory(inner) &&
           inner.permissions() == fs::status(folder, error).permissions() &&
           fs::is_empty(entry->path(), error) && entry.increment(error) == fs::directory_iterator();
}

// Making and removing two folders can take as long as a short command, so empty ones are handed on.
Path spare_folder(const TaskContext& task) {
    return task.directory.root() / "output" / task.attempt / ".spare";
}

}  // namespace

void remove_spare_output(const TaskContext& task) {
    ::rmdir((spare_folder(task) / first_occasion).c_str());
    ::rmdir(spare_folder(task).c_str());
}

CaseScripts::CaseScripts(std::size_t index, Execution& execution)
    : execution_(&execution),
      case_(&execution.task().plan.cases.at(index)),
      benchmark_(&execution.task().plan.benchmark_of(*case_)),
      workspace_(execution.task(), *case_),
      prepared_(&prepare_environment({&benchmark_->software, &case_->parameters, workspace_.path(),
                                      workspace_.build_directory()},
                                     execution)),
      variables_(variables_of(*case_, execution.task().resources())),
      output_(Path("output") / execution.task().attempt / std::to_string(index)) {}

CaseScripts::~CaseScripts() {
    const Path folder = execution_->task().directory.root() / output_;
    for (const auto& step_name : step_names_) {
        if (step_name != first_occasion) ::rmdir((folder / step_name).c_str());
    }
    if (is_untouched(folder) &&
        std::rename(folder.c_str(), spare_folder(execution_->task()).c_str()) == 0)
        return;
    ::rmdir((folder / first_occasion).c_str());
    if (::rmdir(folder.c_str()) != 0 && path_exists(folder)) execution_->result().output = output_;
}

Script CaseScripts::make(const std::string& text, const std::string& step_name) {
    const Path output = execution_->task().directory.root() / output_ / step_name;
    if (step_names_.empty())
        std::rename(spare_folder(execution_->task()).c_str(),
                    (execution_->task().directory.root() / output_).c_str());
    make_directories(output);
    step_names_.push_back(step_name);
    assign(variables_, "DAISYFLOW_OUTPUT", output.string());
    Script script = make_script(*prepared_, text, variables_, benchmark_->env, *execution_);
    if (!benchmark_->cwd.empty()) {
        script.directory =
            (script.directory / expand_strictly("cwd", benchmark_->cwd, script.environment))
                .lexically_normal();
        script.environment["PWD"] = script.directory;
    }
    if (prepared_->container.empty() && !std::filesystem::is_directory(script.directory)) {
        throw CaseStopped(Status::failed,
                          fmt::format("the working directory {} does not exist on {}; {}",
                                      script.directory.string(), host_name(),
                                      benchmark_->cwd.empty()
                                          ? "it must lie on a file system that the nodes share"
                                          : "correct 'cwd', or make it in the build"));
    }
    return script;
}

void CaseScripts::keep_written_files(bool has_failed) {
    end_leftovers(execution_->task().inherited_children);
    workspace_.keep_written_files(execution_->task().directory.root() / output_, has_failed,
                                  *execution_);
}

bool CaseScripts::is_private(const Path& path) const {
    return is_within(path, execution_->task().directory.root() / output_) ||
           (workspace_.is_a_copy() && is_within(path, workspace_.path()));
}

Path CaseScripts::on_host(const Path& path) const {
    const Path inside = path.lexically_relative(container_workspace);
    if (prepared_->container.empty() || inside.empty() || *inside.begin() == "..") return path;
    return workspace_.path() / inside;
}

}  // namespace daisyflow
