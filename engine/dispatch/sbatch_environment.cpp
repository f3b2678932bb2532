#include "dispatch/sbatch_environment.h"

#include <fmt/core.h>

#include "base/credential_detection.h"
#include "base/text.h"
#include "dispatch/slurm_helper_protocol.h"

namespace daisyflow {
namespace {

// Lists the variables that a job had before its login. A wrapper, a plugin or a prolog has set
// them and will do so for the next job, which would unset them if a keeper passed them to sbatch.
constexpr const char* own_variables = "DAISYFLOW_JOB_VARIABLES";

// Each variable that is only for sbatch has a copy whose name starts with this. Its value must not
// be in the script, which sites log and archive.
constexpr std::string_view copy_prefix = "DAISYFLOW_FOR_SBATCH_";

// The arguments are the name, the present value, the value that sbatch got, and the job's own if it
// has one. What a wrapper, a plugin or a prolog has set, or has added to a list, stays.
constexpr const char* undo_function = R"(undo() {
    case :$2: in
    ":$3:") if [ $# = 4 ]; then export "$1=$4"; else unset "$1"; fi ;;
    *":$3:"*)
        set -- "$1" ":$2:" ":$3:" "${4:+:$4}"
        set -- "$1" "${2%%"$3"*}$4:${2#*"$3"}"
        set -- "$1" "${2#:}"
        export "$1=${2%:}" ;;
    esac
}
)";

bool is_needed_by_sbatch(const std::string& name) {
    static const Strings needed{"PATH", "LD_LIBRARY_PATH", "KRB5CCNAME", "SLURM_SACK_SOCKET"};
    return contains(needed, name);
}

bool is_for_site_code(const std::string& name, const std::string& value) {
    static const Strings of_this_job = split(variable(own_variables), "\n");
    // A shell cannot undo these, or the node sets them itself.
    static const Strings lasting{"SHELLOPTS", "BASHOPTS",    "UID",    "EUID",
                                 "PPID",      "PWD",         "OPTIND", "_",
                                 "HOSTNAME",  "ENVIRONMENT", "TMPDIR", "CUDA_VISIBLE_DEVICES"};
    return is_variable_name(name) && !contains(lasting, name) && name != own_variables &&
           !contains(of_this_job, name) && !name.starts_with("SLURM") &&
           credentials_in(name, value).empty();
}

Environment variables_for_sbatch(const Environment& own, bool has_site_code) {
    Environment chosen;
    for (const auto& [name, value] : own) {
        if (!name.starts_with(copy_prefix)) {
            if (is_needed_by_sbatch(name) || (has_site_code && is_for_site_code(name, value)))
                chosen.emplace(name, value);
            continue;
        }
        // A keeper shows the site's code what its submitter did, unless that suits only one host.
        const std::string original = name.substr(copy_prefix.size());
        if (has_site_code && !is_needed_by_sbatch(original) && !original.starts_with("LD_"))
            chosen[original] = value;
    }
    return chosen;
}

}  // namespace

SbatchInput sbatch_input(const JobRequest& request, const Environment& own, bool has_site_code) {
    SbatchInput input{request.environment, request.script};
    input.environment.erase("SLURM_CONF");
    for (const auto& [name, value] : own) {
        if (name.starts_with("SLURM_CONF") || name == "SLURM_JWT") input.environment[name] = value;
    }
    std::string start = std::string(undo_function) + "unset SLURM_JWT\n";
    const bool submits_jobs = request.name == keeper_job_name || request.requeueable;
    for (const auto& [name, value] : variables_for_sbatch(own, has_site_code)) {
        const auto wanted = request.environment.find(name);
        const bool is_wanted = wanted != request.environment.end();
        if (is_wanted && wanted->second == value) continue;
        const std::string copy = std::string(copy_prefix).append(name);
        input.environment[name] = input.environment[copy] = value;
        start += fmt::format("undo {0} \"${0}\" \"${1}\" {2}\n", name, copy,
                             is_wanted ? shell_quoted(wanted->second) : "");
        if (!submits_jobs) start += fmt::format("unset {}\n", copy);
    }
    if (has_site_code) start += fmt::format("export {}=\"$(env | cut -d= -f1)\"\n", own_variables);
    // A keeper's sbatch would give its own SLURM_SUBMIT_*, and a site's --export=NONE would drop
    // the others. sbatch refuses a script with a carriage return.
    for (const auto& [name, value] : request.environment) {
        if ((name.starts_with("SLURM_SUBMIT_") || name.starts_with("DAISYFLOW_")) &&
            !contains(value, '\r'))
            start += fmt::format("export {}={}\n", name, shell_quoted(value));
    }
    for (const auto& [name, value] : request.sbatch_variables) input.environment[name] = value;
    input.script.insert(input.script.find('\n') + 1, start);
    return input;
}

}  // namespace daisyflow
