#include "dispatch/sbatch_arguments.h"

#include <fmt/core.h>

#include <cmath>

#include "base/text.h"
#include "base/time.h"

namespace daisyflow {
namespace {

std::string count_or_nothing(std::uint64_t count) {
    return count > 0 ? std::to_string(count) : "";
}

// sbatch reads a date in its own time zone, so the time is given from now. Its "now" is a whole
// second, which the added one makes up for.
std::string begin_argument(double begin) {
    const double seconds = begin - wall_time();
    return seconds > 0 ? fmt::format("now+{:.0f}", std::ceil(seconds) + 1) : "";
}

std::string dependency_argument(const JobRequest& request) {
    if (request.after_any.empty()) return request.singleton ? "singleton" : "";
    return "afterany:" + join(request.after_any, "?afterany:");
}

}  // namespace

Strings sbatch_arguments(const JobRequest& request) {
    const Resources& asked = request.resources;
    const std::string output = request.output.empty() ? "/dev/null" : request.output;
    const Pairs values{
        {"job-name", request.name},
        {"comment", request.token},
        {"partition", request.partition},
        {"time", count_or_nothing(static_cast<std::uint64_t>(std::ceil(request.time_limit / 60)))},
        {"array", request.tasks > 0 ? fmt::format("0-{}", request.tasks - 1) : ""},
        {"begin", begin_argument(request.begin)},
        {"dependency", dependency_argument(request)},
        {"nodelist", join(request.nodes, ",")},
        // Slurm would fail on a missing folder without saying so; the script checks and redirects.
        {"chdir", "/"},
        {"input", "/dev/null"},
        {"output", output},
        {"error", output},
        {"propagate", "NONE"},
        {"account", asked.account},
        {"qos", asked.qos},
        {"reservation", asked.reservation},
        {"constraint", asked.constraint},
        {"gres", join(generic_resources(asked), ",")},
        {"exclude", asked.exclude},
        {"hint", asked.hint},
        {"threads-per-core", asked.cpus_are_cores ? "1" : ""},
        {"nodes", count_or_nothing(asked.nodes)},
        {"ntasks", count_or_nothing(asked.tasks)},
        {"ntasks-per-node", count_or_nothing(asked.tasks_per_node)},
        {"cpus-per-task", count_or_nothing(asked.cpus)},
        {"mem", asked.all_memory ? "0" : count_or_nothing(mebibytes_of(asked.memory))},
        {"mem-per-cpu", count_or_nothing(mebibytes_of(asked.memory_per_cpu))}};
    Strings arguments{request.requeueable ? "--requeue" : "--no-requeue"};
    for (const auto& [name, value] : values) {
        if (!value.empty()) arguments.push_back(fmt::format("--{}={}", name, value));
    }
    if (asked.exclusive) arguments.emplace_back("--exclusive");
    arguments.insert(arguments.end(), asked.options.begin(), asked.options.end());
    return arguments;
}

Strings generic_resources(const Resources& resources) {
    Strings entries = split(resources.gres, ",");
    if (!resources.gpus.empty()) entries.insert(entries.begin(), "gpu:" + resources.gpus);
    return entries;
}

std::uint64_t mebibytes_of(std::uint64_t bytes) {
    return bytes == 0 ? 0 : ((bytes - 1) >> 20U) + 1;
}

}  // namespace daisyflow
