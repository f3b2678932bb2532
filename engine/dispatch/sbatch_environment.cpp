#include "dispatch/sbatch_environment.h"

#include <fmt/core.h>

#include "base/credential_detection.h"
#include "base/text.h"

namespace daisyflow {
namespace {

// Lists the variables that a job had before its login. A wrapper, a plugin or a prolog has set
// them and will do so for the next job, which would unset them if a keeper passed them to sbatch.
constexpr const char* own_variables = "DAISYFLOW_JOB_VARIABLES";

bool is_for_sbatch(const std::string& name, const std::string& value, bool has_site_code) {
    static const Strings of_this_job = split(variable(own_variables), "\n");
    static const Strings needed{"PATH", "LD_LIBRARY_PATH", "KRB5CCNAME", "SLURM_SACK_SOCKET"};
    // A shell cannot undo these, or the node sets them itself.
    static const Strings lasting{"SHELLOPTS", "BASHOPTS",    "UID",    "EUID",
                                 "PPID",      "PWD",         "OPTIND", "_",
                                 "HOSTNAME",  "ENVIRONMENT", "TMPDIR", "CUDA_VISIBLE_DEVICES"};
    // sbatch refuses a script with a carriage return.
    return contains(needed, name) ||
           (has_site_code && is_variable_name(name) && !contains(lasting, name) &&
            name != own_variables && !contains(of_this_job, name) && !name.starts_with("SLURM") &&
            !contains(value, '\r') && credentials_in(name, value).empty());
}

}  // namespace

SbatchInput sbatch_input(const JobRequest& request, const Environment& own, bool has_site_code) {
    SbatchInput input{request.environment, request.script};
    input.environment.erase("SLURM_CONF");
    std::string undo;
    for (const auto& [name, value] : own) {
        const auto wanted = request.environment.find(name);
        const bool is_wanted = wanted != request.environment.end();
        if (name == "SLURM_JWT") {
            undo += "unset SLURM_JWT\n";
        } else if (!name.starts_with("SLURM_CONF")) {
            if (!is_for_sbatch(name, value, has_site_code) ||
                (is_wanted && wanted->second == value))
                continue;
            // A value that a wrapper, a plugin or a prolog has changed stays.
            undo += fmt::format("[ \"${}\" != {} ] || {}\n", name, shell_quoted(value),
                                is_wanted ? fmt::format("{}={}", name, shell_quoted(wanted->second))
                                          : fmt::format("unset {}", name));
        }
        input.environment[name] = value;
    }
    if (has_site_code) undo += fmt::format("export {}=\"$(env | cut -d= -f1)\"\n", own_variables);
    // A keeper's sbatch would give its own.
    for (const auto& [name, value] : request.environment) {
        if (name.starts_with("SLURM_SUBMIT_") && !contains(value, '\r'))
            undo += fmt::format("export {}={}\n", name, shell_quoted(value));
    }
    for (const auto& [name, value] : request.sbatch_variables) input.environment[name] = value;
    input.script.insert(input.script.find('\n') + 1, undo);
    return input;
}

}  // namespace daisyflow
