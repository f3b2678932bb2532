#include "dispatch/slurm_programs.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "base/text.h"
#include "dispatch/dispatcher.h"

namespace daisyflow {
namespace {

bool is_script(const Path& program) {
    return ::access(program.c_str(), R_OK | X_OK) == 0 && read_if_present(program, 0, 2) == "#!";
}

bool steers_slurm(const std::string& name) {
    // These say where the controller is, and who the user is.
    if (name.starts_with("SLURM_CONF") || name == "SLURM_JWT" || name == "SLURM_SACK_SOCKET")
        return false;
    static const Strings prefixes{"SLURM",     "_SLURM", "SBATCH_", "SQUEUE_", "SCANCEL_",
                                  "SCONTROL_", "SINFO_", "SRUN_",   "SALLOC_"};
    return std::ranges::any_of(prefixes,
                               [&](const auto& start) { return name.starts_with(start); });
}

}  // namespace

std::optional<Path> find_slurm_program(const std::string& name) {
    const Path submitters = variable(sbatch_path_variable);
    // A wrapper script suits every node. Any other program may be for another architecture.
    if (name == "sbatch" && is_script(submitters)) return submitters;
    auto found = find_program(name);
    if (!found && !submitters.empty()) found = find_program(submitters.parent_path() / name);
    return found ? std::optional(std::filesystem::absolute(*found)) : std::nullopt;
}

Path require_slurm_program(const std::string& name) {
    if (auto found = find_slurm_program(name)) return *found;
    throw SystemError(fmt::format(
        "there is no {} in the PATH; add the folder of Slurm's commands, or use --local", name));
}

bool is_sbatch_wrapper(const Path& program) {
    if (::access(program.c_str(), R_OK) != 0) return false;
    return is_script(program) ||
           read_file(program).find("Batch job submission failed") == std::string::npos;
}

Environment slurm_environment(const std::string& conf) {
    Environment environment = current_environment();
    std::erase_if(environment, [](const auto& entry) { return steers_slurm(entry.first); });
    if (!conf.empty()) environment["SLURM_CONF"] = conf;
    environment["SLURM_BITSTR_LEN"] = "0";  // or the list of pending elements is cut short
    return environment;
}

void require_started(const std::string& name, const CapturedProcess& call) {
    if (call.outcome.end != Outcome::End::exited || call.outcome.succeeded()) return;
    const auto says = [&](const char* words) {
        return call.errors.find(words) != std::string::npos;
    };
    if (says("establish a configuration source")) {
        throw Unreachable(
            "its configuration could not be fetched; try again later, or use --local to run on "
            "this machine\n" +
            last_lines(call.errors));
    }
    constexpr int cannot_execute = 126;
    constexpr int cannot_load = 127;
    if (call.outcome.code != cannot_execute && call.outcome.code != cannot_load &&
        !says(": fatal: "))
        return;
    throw SystemError(fmt::format("{} cannot start; check slurm.conf and Slurm's installation:\n{}",
                                  name, last_lines(call.errors)));
}

CapturedProcess run_slurm_program(Strings arguments, const std::string& conf) {
    const std::string name = arguments.at(0);
    arguments[0] = require_slurm_program(name);
    Environment environment = slurm_environment(conf);
    environment["LC_ALL"] = "C";
    environment["SLURM_TIME_FORMAT"] = "%s";
    CapturedProcess call = capture({std::move(arguments), &environment}, slurm_call_seconds);
    if (call.outcome.end != Outcome::End::exited)
        throw Unreachable(name + " " + call.outcome.describe());
    require_started(name, call);
    return call;
}

SlurmFailure failure_of(const CapturedProcess& call) {
    if (call.outcome.succeeded()) return {};
    // scontrol prints some of its errors on standard output.
    const Strings said = slurm_messages_in(trim(call.errors).empty() ? call.output : call.errors);
    return classify_failure(said.empty() ? "its command " + call.outcome.describe() : said.back());
}

std::string output_of(CapturedProcess call) {
    if (!call.outcome.succeeded()) throw Unreachable(failure_of(call).message);
    return std::move(call.output);
}

}  // namespace daisyflow
