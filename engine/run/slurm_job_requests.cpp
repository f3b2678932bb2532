#include "run/slurm_job_requests.h"

#include <fmt/core.h>
#include <pwd.h>
#include <unistd.h>

#include <algorithm>
#include <tuple>

#include "base/regex_and_glob.h"
#include "base/text.h"
#include "base/units.h"
#include "dispatch/job_script.h"
#include "dispatch/slurm_helper_protocol.h"
#include "model/slurm_gres.h"
#include "site/slurm_settings.h"

namespace daisyflow {
namespace {

// The number is found only now, because a retest may pair a node with any other.
Resources with_gpus_of_nodes(const Plan& plan, const ResourceGroup& shape) {
    Resources resources = shape.resources;
    if (!resources.all_gpus) return resources;
    std::optional<int> fewest;
    Strings types;
    for (const ClusterNode& node : plan.targets.at(shape.target).pinned) {
        if (!contains(shape.nodes, node.name)) continue;
        int count = 0;
        for (const Accelerator& gpus : gpus_in_gres(node.gres)) {
            count += gpus.count;
            add_new(types, gpus.model);
        }
        fewest = std::min(count, fewest.value_or(count));
    }
    resources.all_gpus = false;
    if (fewest.value_or(0) == 0) return resources;
    // Some sites take GPUs only by their type. Those without one are listed as "gpu".
    const std::string type = types.size() == 1 && types[0] != "gpu" ? types[0] + ":" : "";
    apply_slurm_settings({{"gpus", type + std::to_string(*fewest)}}, resources);
    return resources;
}

}  // namespace

Environment login_environment(const std::string& slurm_conf, const Submitter& submitter) {
    Environment environment{{"PATH", "/usr/local/bin:/usr/bin:/bin"}};
    environment.insert(submitter.variables.begin(), submitter.variables.end());
    const passwd* user = ::getpwuid(::getuid());
    environment["HOME"] =
        variable("HOME").empty() && user != nullptr ? user->pw_dir : variable("HOME");
    environment["USER"] = environment["LOGNAME"] =
        user != nullptr ? user->pw_name : variable("USER");
    if (user != nullptr) environment["SHELL"] = user->pw_shell;
    if (!slurm_conf.empty()) environment["SLURM_CONF"] = slurm_conf;
    if (const auto server = variable("SLURM_CONF_SERVER"); !server.empty())
        environment["SLURM_CONF_SERVER"] = server;
    return environment;
}

std::string token_prefix(const Plan& plan) {
    return fmt::format("{}:{}:", job_prefix, plan.run);
}

std::string token_of(const Plan& plan, std::size_t batch) {
    return token_prefix(plan) + std::to_string(batch);
}

std::optional<std::size_t> batch_of(const std::string& token) {
    const auto number = parse_number(token.substr(token.rfind(':') + 1));
    return number && *number >= 0 ? std::optional(static_cast<std::size_t>(*number)) : std::nullopt;
}

const BatchState* find_batch(const JobState& job, const RunRecords& records) {
    const auto number = batch_of(job.token);
    return number && *number < records.batches.size() ? &records.batches[*number] : nullptr;
}

Batch next_keeper_batch(const Plan& plan, const RunRecords& records) {
    const bool has_needed_more = std::ranges::any_of(records.batches, [](const BatchState& state) {
        return state.batch.asks_as_task && state.submission &&
               state.submission->answer != SubmitResult::Answer::refused;
    });
    const Batch planned{.purpose = JobPurpose::keep, .time_limit = plan.keeper.time_limit};
    return has_needed_more ? keeper_batch_like_task(plan, records).value_or(planned) : planned;
}

std::optional<Batch> keeper_batch_like_task(const Plan& plan, const RunRecords& records) {
    const auto size_of = [&](const Batch& batch) {
        const Resources& asked = plan.shapes[batch.shape].resources;
        return std::tuple(asked.nodes, asked.tasks, batch.time_limit);
    };
    const Batch* smallest = nullptr;
    for (const BatchState& state : records.batches) {
        if (state.accepted() && state.batch.purpose != JobPurpose::keep &&
            (smallest == nullptr || size_of(state.batch) < size_of(*smallest)))
            smallest = &state.batch;
    }
    if (smallest == nullptr) return std::nullopt;
    return Batch{.purpose = JobPurpose::keep,
                 .shape = smallest->shape,
                 .time_limit = smallest->time_limit,
                 .asks_as_task = true};
}

std::optional<std::size_t> last_alarm(const RunRecords& records) {
    for (std::size_t number = records.batches.size(); number-- > 0;) {
        if (records.batches[number].batch.alarm > 0) return number;
    }
    return std::nullopt;
}

bool has_met_memory_limit(const RunRecords& records) {
    return std::ranges::any_of(records.batches, [](const BatchState& state) {
        return std::ranges::any_of(
            state.task_ends, [](const auto& entry) { return entry.second.is_over_memory_limit; });
    });
}

JobRequest request_for(const Plan& plan, const RunDirectory& directory, std::size_t number,
                       const Batch& batch) {
    const ResourceGroup& shape = plan.shapes.at(batch.shape);
    JobRequest request{
        .name = fmt::format("{}-{}", job_prefix,
                            batch.purpose == JobPurpose::build ? "build" : plan.workflow),
        .token = token_of(plan, number),
        .partition = plan.target_of(batch.shape).is_unnamed ? "" : plan.target_of(batch.shape).name,
        .resources = with_gpus_of_nodes(plan, shape),
        .tasks = batch.is_plain ? 0 : batch.tasks.size(),
        .time_limit = batch.time_limit,
        .script = job_script(plan, directory, number, batch),
        .environment = login_environment(plan.slurm_conf, plan.submitter),
        .nodes = shape.nodes,
        .sbatch_variables = plan.submitter.sbatch_variables};
    if (batch.purpose == JobPurpose::keep) {
        request.name = keeper_job_name;
        request.begin = std::max(batch.begin, batch.alarm);
        request.nodes.clear();
        if (batch.asks_as_task) return request;
        request.resources = plan.keeper.resources;
        request.partition = join(plan.keeper.partitions, ",");
        return request;
    }
    request.output = slurm_log_pattern(directory, number, batch);
    if (!shape.takes_turns.empty()) {
        request.name = fmt::format("{}-turn-{}", job_prefix, shape.takes_turns);
        request.singleton = true;
    }
    return request;
}

JobRequest trial_request(const Plan& plan, const Batch& batch) {
    JobRequest request = request_for(plan, RunDirectory("/"), 0, batch);
    request.tasks = 0;
    request.singleton = false;
    request.output.clear();
    request.nodes.clear();
    return request;
}

Environment inherited_environment(const Plan& plan) {
    Environment environment = current_environment();
    if (plan.local) return environment;
    const Strings& patterns = plan.inherit_env;
    std::erase_if(environment, [&](const auto& entry) {
        const std::string& name = entry.first;
        const auto names_it = [&](const std::string& pattern) {
            return matches_glob(pattern, name);
        };
        // These describe the submitter's own allocation, so a glob does not select them.
        const bool is_of_a_job = name.starts_with("SLURM") || name.starts_with("SRUN_") ||
                                 name == "CUDA_VISIBLE_DEVICES";
        return is_of_a_job ? !contains(patterns, name) : std::ranges::none_of(patterns, names_it);
    });
    return environment;
}

}  // namespace daisyflow
