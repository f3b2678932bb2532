#include "report/dry_run.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "base/time.h"
#include "report/text_table.h"

namespace daisyflow {

NodeHours node_hours_of(const Plan& plan, const std::vector<Batch>& batches) {
    NodeHours hours;
    for (const Batch& batch : batches) {
        const Resources& resources = plan.shapes[batch.shape].resources;
        const int nodes = resources.nodes > 0
                              ? resources.nodes
                              : std::clamp(resources.tasks, 1, plan.target_of(batch.shape).nodes);
        double timeouts = 0;
        for (const auto& task : batch.tasks) {
            for (const std::size_t index : task)
                timeouts += std::min(plan.longest_time_of(batch.purpose, index), batch.time_limit);
        }
        const double asked = batch.time_limit * static_cast<double>(batch.tasks.size());
        hours.asked += nodes * asked / 3600;
        hours.if_all_time_out += nodes * std::max(asked, timeouts) / 3600;
    }
    return hours;
}

std::size_t work_items_in(const Batch& batch) {
    std::size_t count = 0;
    for (const auto& task : batch.tasks) count += task.size();
    return count;
}

std::string describe_resources(const Resources& resources) {
    const auto number = [](int value) { return value > 0 ? std::to_string(value) : ""; };
    const Pairs all{
        {"nodes", number(resources.nodes)},
        {"tasks", number(resources.tasks)},
        {"cpus", number(resources.cpus)},
        {"gpus", resources.gpus},
        {"memory",
         resources.memory > 0 ? fmt::format("{} MiB", ((resources.memory - 1) >> 20U) + 1) : ""},
        {"constraint", resources.constraint},
        {"account", resources.account},
        {"qos", resources.qos},
        {"reservation", resources.reservation},
        {"exclusive", resources.exclusive ? "true" : "false"}};
    Strings parts;
    for (const auto& [key, value] : all) {
        if (!value.empty()) parts.push_back(fmt::format("{}: {}", key, value));
    }
    return join(parts, ", ");
}

std::string text_dry_run(const Plan& plan, const std::vector<Batch>& batches) {
    std::vector<Strings> cases;
    for (const Case& one : plan.cases)
        cases.push_back(
            {"  " + one.id, one.skip_reason.empty() ? "" : "skipped: " + one.skip_reason});
    std::string text =
        fmt::format("{}: {}\n{}\n", printable(plan.workflow), counted(plan.cases.size(), "case"),
                    format_table(std::move(cases)));
    if (plan.local) {
        return text + fmt::format("They would run on this machine, one at a time, after {}.\n",
                                  counted(plan.builds.size(), "build"));
    }
    std::vector<Strings> jobs{{"job array", "partition", "tasks", "time limit", "slurm"}};
    for (const Batch& batch : batches) {
        jobs.push_back(
            {counted(work_items_in(batch), batch.purpose == JobPurpose::build ? "build" : "case"),
             plan.place_of(batch.shape), std::to_string(batch.tasks.size()),
             format_duration(batch.time_limit),
             describe_resources(plan.shapes[batch.shape].resources)});
    }
    const NodeHours hours = node_hours_of(plan, batches);
    text += format_table(std::move(jobs), "llrrl");
    text += fmt::format(
        "\nThese jobs take at most {:.2f} node-hours, besides a keeper job of a few seconds after "
        "each.\n",
        hours.asked);
    if (hours.if_all_time_out > hours.asked) {
        text += fmt::format(
            "If every case ran to its timeout, more would follow: about {:.2f} node-hours in "
            "all.\n",
            hours.if_all_time_out);
    }
    return text;
}

}  // namespace daisyflow
