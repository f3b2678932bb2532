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

void add_container(const std::string& image, PreparedEnvironment& prepared, Execution& execution) {
    const Path exchange = execution.task().exchange_file();
    Launch launch{container_arguments(image, prepared, execution), &prepared.environment};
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

// What a venue comes to on this partition, with its parameters put in.
struct Recipe {
    Strings modules;
    std::string container;
    std::string python;
};

Recipe recipe_for(const SoftwareRequest& request, Execution& execution) {
    const Software& software = *request.software;
    if (software.modules.empty() && software.container.empty() && software.conda.empty()) return {};
    const TaskContext& task = execution.task();
    Environment variables = task.environment;
    for (const auto& [name, value] : *request.parameters) variables[name] = value;
    Recipe recipe{.container = expand_strictly("container", software.container, variables),
                  .python = expand_strictly("conda", software.conda, variables)};
    if (const Strings* modules = for_partition(software.modules, task.partition())) {
        for (const auto& name : *modules) {
            for (auto& word : split(expand_strictly("modules", name, variables), " "))
                recipe.modules.push_back(std::move(word));
        }
    } else if (!software.modules.empty()) {
        execution.warn(fmt::format("no modules were loaded: 'modules' names neither '{}' nor '{}'",
                                   task.partition(), any_partition));
    }
    return recipe;
}

PreparedEnvironment make_stage(const Recipe& recipe, const SoftwareRequest& request,
                               Execution& execution) {
    const TaskContext& task = execution.task();
    PreparedEnvironment prepared{task.environment, request.workspace};
    const Path prefix = request.build_directory / "conda";
    if (prepared.workspace != task.plan.workspace) {
        // The copy has no .git, and git must not go on to find, and change, a checkout above it.
        prepared.environment["GIT_CEILING_DIRECTORIES"] =
            std::filesystem::weakly_canonical(request.workspace.parent_path());
        unset_git_variables(prepared.environment);
    }
    // A container's shell reads the start-up files that it finds inside.
    if (recipe.container.empty() || !recipe.modules.empty())
        read_startup_files(prepared, execution);
    if (!recipe.modules.empty()) load_modules(recipe.modules, prepared, execution);
    if (!recipe.python.empty() && request.makes_conda)
        create_conda(recipe.python, prefix, prepared, execution);
    if (!recipe.container.empty()) add_container(recipe.container, prepared, execution);
    if (!recipe.python.empty()) {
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
        prepared.circumstances.emplace_back("conda", recipe.python);
        read_startup_files(prepared, execution);
    }
    if (!recipe.modules.empty() || task.environment.contains("BASH_ENV") ||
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

const PreparedEnvironment& prepare_environment(const SoftwareRequest& request,
                                               Execution& execution) {
    const Recipe recipe = recipe_for(request, execution);
    const std::string key = join({join(recipe.modules, " "), recipe.container, recipe.python,
                                  request.workspace, request.build_directory},
                                 "\n");
    auto& prepared_environments = execution.task().prepared_environments;
    auto found = prepared_environments.find(key);
    if (found == prepared_environments.end())
        found = prepared_environments.emplace(key, make_stage(recipe, request, execution)).first;
    for (const auto& [name, value] : found->second.circumstances)
        assign(execution.result().circumstances, name, value);
    return found->second;
}

Script make_script(const PreparedEnvironment& prepared, const std::string& text,
                   const Pairs& variables, const Pairs& env, Execution& execution) {
    Script script{&prepared, text, prepared.environment, prepared.workspace};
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
