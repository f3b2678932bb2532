#include "dispatch/slurm_route.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/installation_paths.h"
#include "base/text.h"
#include "dispatch/slurm_commands.h"
#include "dispatch/slurm_programs.h"

namespace daisyflow {
namespace {

constexpr const char* route_variable = "DAISYFLOW_SLURM";

SlurmRoute first_route() {
    const std::string forced = variable(route_variable);
    if (!forced.empty() && forced != "commands" && forced != "libslurm") {
        throw InputError(fmt::format("{} is '{}'; set it to 'commands' or 'libslurm', or unset it",
                                     route_variable, printable(forced)));
    }
    const auto sbatch = find_slurm_program("sbatch");
    const bool is_wrapped = sbatch && is_sbatch_wrapper(*sbatch);
    if (!forced.empty())
        return {forced == "commands", true, is_wrapped, fmt::format("{} says so", route_variable)};
    if (is_wrapped) return {true, false, true, sbatch->string() + " is a wrapper around sbatch"};
    if (!path_exists(helper_program("slurm")))
        return {true, false, false, "this daisyflow was built without libslurm"};
    return {false, false, false,
            "it suits this site; a job with options that only sbatch knows goes through sbatch"};
}

SlurmRoute& current_route() {
    static SlurmRoute route = first_route();
    return route;
}

// daisyflow-slurm could not start, or ended without a reply.
class HelperFailure : public SystemError {
public:
    using SystemError::SystemError;
};

SlurmReply ask_helper(const SlurmQuestion& question, const std::string& conf) {
    const Environment environment = slurm_environment(conf);
    CapturedProcess call;
    try {
        call = capture({{helper_program("slurm")}, &environment}, slurm_call_seconds,
                       encode_question(question));
    } catch (const CannotStart& error) {
        throw HelperFailure(fmt::format("libslurm cannot be used ({})", error.what()));
    }
    if (call.outcome.end == Outcome::End::timed_out || call.outcome.end == Outcome::End::stopped)
        throw Unreachable("the call to Slurm " + call.outcome.describe());
    // A plugin may have printed something before the reply, which is the last line.
    const std::string last = call.output.substr(call.output.rfind('\n') + 1);
    if (call.outcome.succeeded() && last.starts_with('{') && last.ends_with('}')) {
        SlurmReply reply = decode_reply(last);
        const Strings printed = slurm_messages_in(call.errors);
        if (reply.unreachable == unspecified_error && !printed.empty())
            reply.unreachable = printed.back();
        return reply;
    }
    const std::string said = join(split(last_lines(call.errors), "\n"), "; ");
    throw HelperFailure(
        fmt::format("libslurm cannot be used ({})",
                    said.empty() ? "daisyflow-slurm " + call.outcome.describe() : said));
}

SlurmReply ask_commands(const SlurmQuestion& question, const std::string& conf) {
    SlurmCommands commands(conf, current_route().has_site_code);
    try {
        return answer_question(question, commands);
    } catch (const CannotStart& error) {
        throw SystemError(error.what());
    }
}

// A controller of another release drops the connection, and a libslurm from another place may look
// for it at a wrong address. Neither can be told from an outage, except by asking both ways.
bool only_commands_reach_slurm(const std::string& failure, const std::string& conf) {
    if (failure.find("timed out") != std::string::npos) return false;
    try {
        return SlurmCommands(conf, false).reaches_controller();
    } catch (const std::runtime_error&) {
        return false;
    }
}

SlurmReply ask_after_helper_failure(const SlurmQuestion& question, const std::string& conf,
                                    const std::string& failure) {
    if (find_slurm_program("sbatch")) current_route() = {true, false, false, failure};
    // The job may exist. The next poll will tell.
    if (question.verb == "submit") return {.unreachable = failure};
    try {
        return ask_commands(question, conf);
    } catch (const SystemError& error) {
        if (failure.find("establish a configuration source") != std::string::npos)
            return {.unreachable = fmt::format("{}, and {}", failure, error.what())};
        throw SystemError(fmt::format("{}, and {}", failure, error.what()));
    }
}

SlurmReply ask_either(SlurmQuestion& question, const std::string& conf) {
    SlurmRoute& route = current_route();
    if (route.uses_commands || std::ranges::any_of(question.requests, &JobRequest::needs_sbatch))
        return ask_commands(question, conf);
    question.is_forced = route.is_forced;
    SlurmReply reply;
    try {
        reply = ask_helper(question, conf);
    } catch (const HelperFailure& failure) {
        if (route.is_forced) throw;
        return ask_after_helper_failure(question, conf, failure.what());
    }
    if (!reply.needs_sbatch.empty()) {
        route = {true, false, true, reply.needs_sbatch};
    } else if (reply.unreachable.empty() || route.is_forced || question.verb == "submit" ||
               !only_commands_reach_slurm(reply.unreachable, conf)) {
        return reply;
    } else {
        route = {true, false, false,
                 fmt::format("libslurm does not match the cluster ({})", reply.unreachable)};
    }
    return ask_commands(question, conf);
}

// Lets a keeper go the same way, and through the same wrapper.
void pass_route_on(JobRequest& request) {
    if (current_route().is_forced) request.environment[route_variable] = variable(route_variable);
    if (const auto sbatch = find_slurm_program("sbatch"))
        request.environment[sbatch_path_variable] = *sbatch;
}

}  // namespace

SlurmReply ask_slurm(SlurmQuestion question, const std::string& conf) {
    static bool has_answered = false;
    std::ranges::for_each(question.requests, pass_route_on);
    SlurmReply reply;
    try {
        reply = ask_either(question, conf);
    } catch (const Unreachable&) {
        throw;
    } catch (const SystemError& error) {
        // Programs that worked a moment ago are probably being upgraded.
        if (!has_answered) throw;
        reply.unreachable = error.what();
    }
    if (!reply.unreachable.empty())
        throw Unreachable("Slurm does not answer: " + reply.unreachable);
    has_answered = true;
    return reply;
}

const SlurmRoute& slurm_route() {
    return current_route();
}

}  // namespace daisyflow
