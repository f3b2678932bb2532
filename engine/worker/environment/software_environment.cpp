#include "worker/environment/software_environment.h"

#include <fmt/core.h>

#include "base/installation_paths.h"
#include "base/text.h"
#include "model/variable_expansion.h"
#include "store/git/checkout_status.h"
#include "worker/command/shell_arguments.h"
#include "worker/environment/apptainer.h"
#include "worker/environment/module_loading.h"
#include "worker/environment/shell_environment_capture.h"
#include "worker/secret_redaction.h"

namespace daisyflow {
namespace {

constexpr std::string_view activate_conda = R"(
export CONDA_PREFIX CONDA_DEFAULT_ENV=$CONDA_PREFIX PATH=$CONDA_PREFIX/bin:$PATH
set +a
for script in "$CONDA_PREFIX"/etc/conda/activate.d/*.sh; do
    [ -r "$script" ] && . "$script"
done
)";

void add_container(const std::string& image, PreparedEnvironment& prepared, const TaskContext& task,
                   Execution& execution) {
    const Path exchange = execution.exchange_file();
    Launch launch{container_arguments(image, prepared, task, execution), &prepared.environment};
    prepared.container = launch.arguments;
    launch.arguments.insert(launch.arguments.end(),
                            {helper_program("launcher"), "environment", exchange});
    replace_file(exchange, "", 0600);
    execution.prepare("starting the container " + image, launch);
    prepared.host_environment =
        std::exchange(prepared.environment, take_saved_environment(exchange));
    prepared.workspace = container_workspace;
    prepared.circumstances.emplace_back("container", image);
    read_startup_files(prepared, execution);
}

void create_conda(const std::string& python, const Path& prefix,
                  const PreparedEnvironment& prepared, Execution& execution) {
    const Resolver known = resolver_for(prepared.environment);
    for (const std::string& name : Strings{"micromamba", known("MAMBA_EXE").value_or("mamba"),
                                           "conda", known("CONDA_EXE").value_or("mamba")}) {
        const auto tool = find_program(name, &prepared.environment);
        if (!tool) continue;
        execution.prepare(
            "creating the conda environment for Python " + python,
            Launch{{*tool, "create", "--yes", "--quiet", "--prefix", prefix, "--override-channels",
                    "--channel", "conda-forge", "python=" + python, "pip"},
                   &prepared.environment});
        return;
    }
    throw CaseStopped(Status::failed,
                      fmt::format("'conda' needs micromamba, mamba or conda, and none is in the "
                                  "PATH on {}; install one, or load it with 'modules'",
                                  host_name()));
}

// The requested software for this partition, with its parameters expanded.
struct ResolvedSoftware {
    Strings modules;
    std::string container;
    std::string python;
};

ResolvedSoftware resolve_software(const SoftwareRequest& request, const TaskContext& task,
                                  Execution& execution) {
    const Software& software = *request.software;
    if (software.modules.empty() && software.container.empty() && software.conda.empty()) return {};
    Environment variables = task.environment;
    for (const auto& [name, value] : *request.parameters) variables[name] = value;
    ResolvedSoftware wanted{
        .container = expand_strictly("container", software.container, variables),
        .python = expand_strictly("conda", software.conda, variables)};
    if (const Strings* modules = for_partition(software.modules, task.partition())) {
        for (const auto& name : *modules) {
            for (auto& word : split(expand_strictly("modules", name, variables), " "))
                wanted.modules.push_back(std::move(word));
        }
    } else if (!software.modules.empty()) {
        execution.warn(fmt::format("no modules were loaded: 'modules' names neither '{}' nor '{}'",
                                   task.partition(), any_partition));
    }
    return wanted;
}

PreparedEnvironment set_up_software(const ResolvedSoftware& wanted, const SoftwareRequest& request,
                                    const TaskContext& task, Execution& execution) {
    PreparedEnvironment prepared{task.environment, request.workspace};
    const Path prefix = request.build_directory / "conda";
    if (prepared.workspace != task.plan.workspace) {
        // The copy has no .git, and git must not go on to find, and change, a checkout above it.
        prepared.environment["GIT_CEILING_DIRECTORIES"] =
            std::filesystem::weakly_canonical(request.workspace.parent_path());
        unset_git_variables(prepared.environment);
    }
    // A container's shell reads the start-up files that it finds inside.
    if (wanted.container.empty() || !wanted.modules.empty())
        read_startup_files(prepared, execution);
    if (!wanted.modules.empty()) load_modules(wanted.modules, prepared, execution);
    if (!wanted.python.empty() && request.makes_conda)
        create_conda(wanted.python, prefix, prepared, execution);
    if (!wanted.container.empty()) add_container(wanted.container, prepared, task, execution);
    if (!wanted.python.empty()) {
        if (!path_exists(prefix / "bin/python")) {
            throw CaseStopped(Status::failed,
                              fmt::format("the conda environment {} is not on {}; it must lie on a "
                                          "shared file system",
                                          prefix.string(), host_name()));
        }
        capture_shell_environment(
            "activating the conda environment",
            fmt::format("CONDA_PREFIX={}\n{}", shell_quoted(prefix.string()), activate_conda),
            prepared, execution);
        prepared.circumstances.emplace_back("conda", wanted.python);
        read_startup_files(prepared, execution);
    }
    if (!wanted.modules.empty() || task.environment.contains("BASH_ENV") ||
        shell_functions(prepared.environment) != shell_functions(task.environment))
        keep_functions_across_sh(prepared, task);
    prepared.environment["DAISYFLOW_WORKSPACE"] = prepared.workspace;
    return prepared;
}

}  // namespace

Path workspace_in(const Plan& plan, const Path& build_directory) {
    return plan.copies_sources() && !build_directory.empty() ? build_directory / "workspace"
                                                             : Path(plan.workspace);
}

const PreparedEnvironment& prepare_environment(const SoftwareRequest& request, TaskContext& task,
                                               Execution& execution) {
    const ResolvedSoftware wanted = resolve_software(request, task, execution);
    const std::string key = join({join(wanted.modules, " "), wanted.container, wanted.python,
                                  request.workspace, request.build_directory},
                                 "\n");
    auto& cache = task.prepared_environments;
    auto found = cache.find(key);
    if (found == cache.end())
        found = cache.emplace(key, set_up_software(wanted, request, task, execution)).first;
    for (const auto& [name, value] : found->second.circumstances)
        assign(execution.result().circumstances, name, value);
    return found->second;
}

Script make_script(const PreparedEnvironment& prepared, const std::string& text,
                   const Pairs& variables, const Pairs& env, Execution& execution) {
    Script script{&prepared, text, prepared.environment, prepared.workspace};
    // Job scripts go there to find their files, so it is where a script starts, as under sbatch.
    script.environment["SLURM_SUBMIT_DIR"] = script.directory;
    for (const auto& [name, value] : variables) script.environment[name] = value;
    for (const auto& name : apply_env(env, script.environment)) {
        execution.warn(
            fmt::format("'env' uses ${0}, which is not set and was taken as empty; name it in "
                        "'inherit_env', or write ${{{0}:-}} if that is meant",
                        name));
    }
    for (const Pairs* own : {&variables, &env}) {
        for (const auto& [name, value] : *own) remember_secrets({{name, script.environment[name]}});
    }
    script.environment["PWD"] = script.directory;
    return script;
}

std::string expand_strictly(const std::string& key, const std::string& text,
                            const Environment& environment) {
    Expansion expansion = expand_variables(text, resolver_for(environment));
    if (expansion.undefined.empty()) return std::move(expansion.text);
    throw CaseStopped(
        Status::failed,
        fmt::format("'{}' uses ${}, which is not set; add it to 'matrix' or 'inherit_env'", key,
                    expansion.undefined.front()));
}

}  // namespace daisyflow
