#include "worker/stage.h"

#include <fmt/core.h>

#include "base/installation.h"
#include "base/text.h"
#include "store/git.h"
#include "worker/command_line.h"
#include "worker/container.h"
#include "worker/modules.h"
#include "worker/secrets.h"
#include "worker/shell_environment.h"
#include "workflow/variables.h"

namespace daisyflow {
namespace {

constexpr std::string_view activate_conda = R"(
export CONDA_PREFIX CONDA_DEFAULT_ENV=$CONDA_PREFIX PATH=$CONDA_PREFIX/bin:$PATH
set +a
for script in "$CONDA_PREFIX"/etc/conda/activate.d/*.sh; do
    [ -r "$script" ] && . "$script"
done
)";

void add_container(const std::string& image, Stage& stage, Execution& execution) {
    const Path exchange = execution.task().exchange_file();
    Launch launch{container_arguments(image, stage, execution), &stage.environment};
    stage.container = launch.arguments;
    launch.arguments.insert(launch.arguments.end(),
                            {helper_program("launcher"), "environment", exchange});
    replace_file(exchange, "", 0600);
    execution.prepare("starting the container " + image, launch);
    stage.host_environment = std::exchange(stage.environment, take_noted_environment(exchange));
    stage.workspace = container_workspace;
    stage.circumstances.emplace_back("container", image);
    read_startup_files(stage, execution);
}

void create_conda(const std::string& python, const Path& prefix, const Stage& stage,
                  Execution& execution) {
    const Resolver known = resolver_for(stage.environment);
    for (const std::string& name : Strings{"micromamba", known("MAMBA_EXE").value_or("mamba"),
                                           "conda", known("CONDA_EXE").value_or("mamba")}) {
        const auto tool = find_program(name, &stage.environment);
        if (!tool) continue;
        execution.prepare(
            "creating the conda environment for Python " + python,
            Launch{{*tool, "create", "--yes", "--quiet", "--prefix", prefix, "--override-channels",
                    "--channel", "conda-forge", "python=" + python, "pip"},
                   &stage.environment});
        return;
    }
    throw Verdict(Status::failed,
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

Recipe recipe_for(const Venue& venue, Execution& execution) {
    const Software& software = *venue.software;
    if (software.modules.empty() && software.container.empty() && software.conda.empty()) return {};
    const TaskContext& task = execution.task();
    Environment variables = task.environment;
    for (const auto& [name, value] : *venue.parameters) variables[name] = value;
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

Stage make_stage(const Recipe& recipe, const Venue& venue, Execution& execution) {
    const TaskContext& task = execution.task();
    Stage stage{task.environment, venue.workspace};
    const Path prefix = venue.build_directory / "conda";
    if (stage.workspace != task.plan.workspace) {
        // The copy has no .git, and git must not go on to find, and change, a checkout above it.
        stage.environment["GIT_CEILING_DIRECTORIES"] =
            std::filesystem::weakly_canonical(venue.workspace.parent_path());
        forget_repository(stage.environment);
    }
    // A container's shell reads the start-up files that it finds inside.
    if (recipe.container.empty() || !recipe.modules.empty()) read_startup_files(stage, execution);
    if (!recipe.modules.empty()) load_modules(recipe.modules, stage, execution);
    if (!recipe.python.empty() && venue.makes_conda)
        create_conda(recipe.python, prefix, stage, execution);
    if (!recipe.container.empty()) add_container(recipe.container, stage, execution);
    if (!recipe.python.empty()) {
        if (!path_exists(prefix / "bin/python")) {
            throw Verdict(Status::failed,
                          fmt::format("the conda environment {} is not on {}; it must lie on a "
                                      "shared file system",
                                      prefix.string(), host_name()));
        }
        adopt_environment(
            "activating the conda environment",
            fmt::format("CONDA_PREFIX={}\n{}", shell_quoted(prefix.string()), activate_conda),
            stage, execution);
        stage.circumstances.emplace_back("conda", recipe.python);
        read_startup_files(stage, execution);
    }
    if (!recipe.modules.empty() || task.environment.contains("BASH_ENV") ||
        shell_functions(stage.environment) != shell_functions(task.environment))
        keep_functions_across_sh(stage, task);
    stage.environment["DAISYFLOW_WORKSPACE"] = stage.workspace;
    return stage;
}

}  // namespace

Path workspace_in(const Plan& plan, const Path& build_directory) {
    return plan.copies_sources() && !build_directory.empty() ? build_directory / "workspace"
                                                             : Path(plan.workspace);
}

const Stage& enter_stage(const Venue& venue, Execution& execution) {
    const Recipe recipe = recipe_for(venue, execution);
    const std::string key = join({join(recipe.modules, " "), recipe.container, recipe.python,
                                  venue.workspace, venue.build_directory},
                                 "\n");
    auto& stages = execution.task().stages;
    auto found = stages.find(key);
    if (found == stages.end())
        found = stages.emplace(key, make_stage(recipe, venue, execution)).first;
    for (const auto& [name, value] : found->second.circumstances)
        assign(execution.result().circumstances, name, value);
    return found->second;
}

Script make_script(const Stage& stage, const std::string& text, const Pairs& variables,
                   const Pairs& env, Execution& execution) {
    Script script{&stage, text, stage.environment, stage.workspace};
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
    throw Verdict(
        Status::failed,
        fmt::format("'{}' uses ${}, which is not set; add it to 'matrix' or 'inherit_env'", key,
                    expansion.undefined.front()));
}

}  // namespace daisyflow
