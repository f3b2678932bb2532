#include "submit/sbatch_variables.h"

#include <fmt/core.h>
#include <sys/resource.h>

#include <algorithm>

#include "base/regex_and_glob.h"
#include "base/text.h"
#include "model/sbatch_options.h"
#include "process/process_table.h"
#include "site/slurm_settings.h"

namespace daisyflow {
namespace {

constexpr std::string_view sbatch_prefix = "SBATCH_";

// Returns the name of the option that the variable stands for.
std::string option_of_variable(const std::string& name) {
    static const Pairs irregular{{"SBATCH_BURST_BUFFER", "bb"},
                                 {"SBATCH_CPU_FREQ_REQ", "cpu-freq"},
                                 {"SBATCH_REQ_SWITCH", "switches"},
                                 {"SBATCH_SEGMENT_SIZE", "segment"}};
    if (const std::string* option = lookup(irregular, name)) return *option;
    std::string option = lower_case(name.substr(sbatch_prefix.size()));
    std::ranges::replace(option, '_', '-');
    return option;
}

void add_variable(SbatchVariables& variables, const std::string& name, const std::string& value) {
    static const Strings dropped = split(
        "array-inx clusters debug error export get-user-env ignore-pbs input job-name no-requeue "
        "open-mode output partition requeue signal timelimit wait",
        " ");
    static const Pairs keys{{"account", "account"},
                            {"qos", "qos"},
                            {"reservation", "reservation"},
                            {"constraint", "constraint"},
                            {"gres", "gres"},
                            {"hint", "hint"},
                            {"mem-per-node", "memory"},
                            {"mem-per-cpu", "memory_per_cpu"}};
    // These belong in the key of a history series, and some have to yield to a workflow's key.
    static const Strings options = split(
        "core-spec cpu-freq cpus-per-gpu distribution gpu-bind gpu-freq gpus gpus-per-socket "
        "gpus-per-task gres-flags mem-bind mem-per-gpu thread-spec threads-per-core tres-bind "
        "tres-per-task",
        " ");
    const std::string option = option_of_variable(name);
    if (const std::string* key = lookup(keys, option)) {
        // To sbatch, 4GB is the same as 4G.
        static const Pattern with_bytes(R"((?i)\A([0-9]+[kmgt])b\z)");
        const auto size = key->starts_with("memory") ? with_bytes.find(value) : std::nullopt;
        add_slurm_setting(variables.settings, *key, size ? std::string(size->group) : value);
    } else if (option == "overcommit") {
        add_slurm_setting(variables.settings, "options", "--overcommit");
    } else if (option == "gpus-per-node") {
        add_slurm_setting(variables.settings, "gres", "gpu:" + join(split(value, ","), ",gpu:"));
    } else if (option == "exclusive" && value == "exclusive") {
        add_slurm_setting(variables.settings, "exclusive", "true");
    } else if (contains(options, option)) {
        add_slurm_setting(variables.settings, "options", fmt::format("--{}={}", option, value));
    } else if (!contains(dropped, option)) {
        variables.passed.emplace_back(name, value);
    }
}

}  // namespace

bool is_sbatch_variable(std::string_view name) {
    return name.starts_with(sbatch_prefix) || name == "SLURM_HINT";
}

SbatchVariables read_sbatch_variables(const Environment& environment) {
    // sbatch ignores a hint beside a number of threads, and prefers SBATCH_HINT to SLURM_HINT.
    const auto is_ignored = [&](const std::string& name) {
        return (name.ends_with("_HINT") && environment.contains("SBATCH_THREADS_PER_CORE")) ||
               (name == "SLURM_HINT" && environment.contains("SBATCH_HINT"));
    };
    // An empty variable switches an option without a value on.
    const Strings flags{"SBATCH_NO_KILL", "SBATCH_OVERCOMMIT", "SBATCH_SPREAD_JOB",
                        "SBATCH_USE_MIN_NODES"};
    SbatchVariables variables;
    for (const auto& [name, value] : environment) {
        if (!is_sbatch_variable(name) || is_ignored(name) ||
            (value.empty() && !contains(flags, name)))
            continue;
        try {
            add_variable(variables, name == "SLURM_HINT" ? "SBATCH_HINT" : name, value);
        } catch (const InputError& error) {
            throw InputError(fmt::format("the variable {}: {}", name, error.what()));
        }
    }
    return variables;
}

Pairs slurm_defaults_of(const SbatchVariables& variables, const Partition* partition) {
    Pairs defaults = partition != nullptr ? partition->slurm : Pairs();
    // On sbatch's command line, such an option would win over the variable.
    for (const auto& passed : variables.passed) {
        std::erase_if(defaults, [&](const auto& setting) {
            return setting.first == "options" &&
                   sbatch_option_name(setting.second) == option_of_variable(passed.first);
        });
    }
    return with_slurm_defaults(variables.settings, defaults);
}

Submitter current_submitter(const SbatchVariables& variables) {
    std::error_code is_removed;
    Submitter submitter{{{"SLURM_SUBMIT_DIR", std::filesystem::current_path(is_removed)},
                         {"SLURM_SUBMIT_HOST", host_name()},
                         {"SLURM_PRIO_PROCESS", std::to_string(::getpriority(PRIO_PROCESS, 0))}},
                        variables.passed};
    // slurmd applies only those that the site's PropagateResourceLimits names.
    const Named<decltype(RLIMIT_AS)> resources{
        {"AS", RLIMIT_AS},         {"CORE", RLIMIT_CORE},   {"CPU", RLIMIT_CPU},
        {"DATA", RLIMIT_DATA},     {"FSIZE", RLIMIT_FSIZE}, {"MEMLOCK", RLIMIT_MEMLOCK},
        {"NOFILE", RLIMIT_NOFILE}, {"NPROC", RLIMIT_NPROC}, {"RSS", RLIMIT_RSS},
        {"STACK", RLIMIT_STACK}};
    for (const auto& [name, resource] : resources) {
        rlimit limit{};
        if (::getrlimit(resource, &limit) == 0)
            submitter.variables.emplace_back("SLURM_RLIMIT_" + name,
                                             std::to_string(limit.rlim_cur));
    }
    return submitter;
}

}  // namespace daisyflow
