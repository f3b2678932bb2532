// Tests and submits a job with sbatch.
#include <unistd.h>

#include <algorithm>

#include "base/text.h"
#include "dispatch/sbatch_arguments.h"
#include "dispatch/sbatch_environment.h"
#include "dispatch/slurm_commands.h"
#include "dispatch/slurm_programs.h"
#include "store/home_directory.h"

namespace daisyflow {
namespace {

constexpr const char* refused_without_error = "sbatch refuses it";

// sbatch says this and sleeps for a second, and would go on trying for two minutes.
bool is_about_to_retry(std::string_view line) {
    return line.find("sleeping and retrying") != std::string_view::npos ||
           line.find("temporarily disabled, retrying") != std::string_view::npos;
}

CapturedProcess run_sbatch(const std::string& mode, const JobRequest& request,
                           const std::string& conf, bool has_site_code) {
    const Path program = require_slurm_program("sbatch");
    SbatchInput input = sbatch_input(request, slurm_environment(conf), has_site_code);
    Strings arguments = sbatch_arguments(request);
    arguments.insert(arguments.begin(), {program, mode});
    // A wrapper may read the script, or pass its name on to another host.
    std::optional<TemporaryFolder> folder;
    if (is_sbatch_wrapper(program)) {
        folder.emplace(path_exists(runs_directory()) ? home_directory() : Path("/tmp"));
        arguments.push_back(folder->path() / "job.sh");
        replace_file(arguments.back(), std::exchange(input.script, ""), 0700);
    }
    // A site may choose the account by the folder. sbatch fails in one that has been removed.
    Path directory = resolver_for(request.environment)("SLURM_SUBMIT_DIR").value_or("/");
    if (::access(directory.c_str(), X_OK) != 0) directory = "/";
    CapturedProcess call = capture({std::move(arguments), &input.environment, directory},
                                   slurm_call_seconds, input.script, is_about_to_retry);
    require_started("sbatch", call);
    return call;
}

// Takes "123" or "123;cluster", or the sentence of a wrapper that does not pass --parsable on.
std::string job_id_in(std::string line) {
    constexpr std::string_view sentence = "Submitted batch job ";
    const bool is_sentence = line.starts_with(sentence);
    if (is_sentence) line.erase(0, sentence.size());
    line = line.substr(0, line.find(is_sentence ? ' ' : ';'));
    return line.find_first_not_of("0123456789") == std::string::npos ? line : "";
}

// Goes by sbatch's words first, because a wrapper may end with status 0 whatever sbatch did.
SlurmFailure failure_of_sbatch(const CapturedProcess& call) {
    Strings said = slurm_messages_in(call.output + '\n' + call.errors);
    for (auto line = said.begin(); line != said.end(); ++line) {
        std::string error = is_about_to_retry(*line) ? *line : "";
        for (const std::string_view start :
             {"Batch job submission failed: ", "allocation failure: "}) {
            if (line->starts_with(start)) error = line->substr(start.size());
        }
        if (error.empty()) continue;
        said.erase(line);
        return classify_failure(error, std::move(said));
    }
    if (call.outcome.succeeded() && said.empty()) return {SlurmFailure::Kind::no_answer};
    // A wrapper, a plugin or sbatch's own parser of options has refused, unless it was killed. A
    // shell reports that with a status above 128, and ssh a lost connection with 255.
    constexpr int signal_base = 128;
    if (call.outcome.end != Outcome::End::exited || call.outcome.code > signal_base) {
        const bool has_refused = call.outcome.code == 255 && !said.empty() &&
                                 call.errors.find("onnection") == std::string::npos;
        if (!has_refused)
            return {SlurmFailure::Kind::no_answer, "", "", "sbatch " + call.outcome.describe()};
    }
    return classify_failure(refused_without_error, std::move(said));
}

// Slurm has accepted a job that its partition can never run, and sbatch does not say so. The reason
// of a job with several partitions may be that of only one.
bool can_never_start(const QueuedJob& job) {
    static const Strings reasons{"PartitionConfig", "PartitionNodeLimit", "PartitionTimeLimit"};
    return !contains(job.partitions, ',') &&
           (contains(reasons, job.state.reason) ||
            job.state.reason.find("not permitted to use this partition") != std::string::npos);
}

// Returns the id of the job with the token, or else of one whose id was printed, or nothing.
std::string find_job(const std::vector<QueuedJob>& jobs, const std::string& token,
                     const Strings& printed) {
    std::string found;
    for (const QueuedJob& job : jobs) {
        if (job.state.token.find(token) != std::string::npos) return job.state.job;
        if (contains(printed, job.state.job)) found = job.state.job;
    }
    return found;
}

}  // namespace

JobAnswer SlurmCommands::test(const JobRequest& request) {
    const CapturedProcess call = run_sbatch("--test-only", request, conf_, has_site_code());
    if (!call.outcome.succeeded()) return {failure_of_sbatch(call)};
    constexpr std::string_view words = " in partition ";
    for (const std::string& line : slurm_messages_in(call.output + '\n' + call.errors)) {
        const auto at = line.rfind(words);
        if (line.starts_with("Job ") && at != std::string::npos)
            return {.partition = line.substr(at + words.size())};
    }
    // Any other words may be a wrapper's greeting.
    const SlurmFailure failure = failure_of_sbatch(call);
    if (failure.error.empty() || failure.error == refused_without_error) return {};
    return {failure};
}

JobAnswer SlurmCommands::submit(const JobRequest& request) {
    const CapturedProcess call = run_sbatch("--parsable", request, conf_, has_site_code());
    JobAnswer answer{.notice = slurm_messages_in(call.errors)};
    Strings ids;
    for (const std::string& line : slurm_messages_in(call.output)) {
        if (job_id_in(line).empty()) {
            answer.notice.push_back(line);
        } else {
            ids.push_back(job_id_in(line));
        }
    }
    if (call.outcome.succeeded() && ids.size() == 1) {
        answer.job = ids.front();
    } else {
        // A wrapper may fail after it has submitted, print numbers of its own, or reword the id.
        const SlurmFailure failure = failure_of_sbatch(call);
        if (!ids.empty() || failure.error == refused_without_error)
            answer.job = find_job(list_own_jobs(), request.token, ids);
        if (answer.job.empty()) return {failure};
    }
    // The reason of a job with a dependency would only name that.
    if (!request.after_any.empty()) return answer;
    try {
        answer.can_never_start =
            std::ranges::any_of(list_jobs("--jobs=" + answer.job), can_never_start);
    } catch (const Unreachable&) {
        // The job exists all the same.
    }
    return answer;
}

}  // namespace daisyflow
