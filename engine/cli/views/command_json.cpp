#include "cli/views/command_json.h"

#include "base/files.h"
#include "report/dry_run.h"
#include "report/json.h"
#include "report/streaming_json_writer.h"

namespace daisyflow {
namespace {

Json resources_json(const Resources& resources) {
    return {{"account", text_or_null(resources.account)},
            {"qos", text_or_null(resources.qos)},
            {"reservation", text_or_null(resources.reservation)},
            {"constraint", text_or_null(resources.constraint)},
            {"gpus", text_or_null(resources.gpus)},
            {"cpus", number_or_null(resources.cpus)},
            {"memory", number_or_null(resources.memory)},
            {"exclusive", resources.exclusive},
            {"nodes", number_or_null(resources.nodes)},
            {"tasks", number_or_null(resources.tasks)},
            {"tasks_per_node", number_or_null(resources.tasks_per_node)},
            {"memory_per_cpu", number_or_null(resources.memory_per_cpu)},
            {"all_memory", resources.all_memory},
            {"gres", text_or_null(resources.gres)},
            {"exclude", text_or_null(resources.exclude)},
            {"hint", text_or_null(resources.cpus_are_cores ? "nomultithread" : resources.hint)},
            {"options", resources.options}};
}

}  // namespace

std::string json_summary(const RunSummary& summary) {
    Json json = run_json(summary);
    json["waiting"] = summary.waiting;
    return json_line(json) + '\n';
}

std::string json_runs(const std::vector<RunSummary>& summaries) {
    Json runs = Json::array();
    for (const RunSummary& summary : summaries) runs.push_back(run_json(summary));
    return json_line(Json{{"runs", runs}}) + '\n';
}

std::string json_checks(const std::vector<CheckedWorkflow>& workflows) {
    Json list = Json::array();
    for (const auto& [file, cases, warnings, errors] : workflows)
        list.push_back(
            {{"file", file}, {"cases", cases}, {"warnings", warnings}, {"errors", errors}});
    return json_line(Json{{"workflows", list}}) + '\n';
}

void json_logs(const Pairs& ids_and_files, const Sink& sink) {
    JsonWriter document(sink);
    document.begin_list("logs");
    for (const auto& [id, file] : ids_and_files)
        document.add({{"id", id}, {"file", file}, {"text", read_if_present(file).value_or("")}});
    document.finish();
}

void json_dry_run(const Plan& plan, const std::vector<Batch>& batches, const Sink& sink) {
    const NodeHours hours = node_hours_of(plan, batches);
    const Json head{{"format", run_format},
                    {"workflow", plan.workflow},
                    {"file", plan.file},
                    {"node_hours", hours.asked},
                    {"node_hours_if_all_time_out", hours.if_all_time_out}};
    JsonWriter document(sink, head);
    document.begin_list("jobs");
    for (const Batch& batch : batches) {
        document.add({{"purpose", batch.purpose == JobPurpose::build ? "build" : "cases"},
                      {"partition", plan.target_of(batch.shape).name},
                      {"pinned", plan.shapes[batch.shape].nodes},
                      {"count", work_items_in(batch)},
                      {"tasks", batch.tasks.size()},
                      {"time_limit", number_or_null(batch.time_limit)},
                      {"slurm", resources_json(plan.shapes[batch.shape].resources)}});
    }
    document.begin_list("cases");
    for (const Case& one : plan.cases) {
        Json json = case_json(plan, one);
        json["status"] = name_of(one.skip_reason.empty() ? Status::pending : Status::skipped);
        json["reason"] = text_or_null(one.skip_reason);
        document.add(json);
    }
    document.finish();
}

std::string json_acceptance(const Plan& plan) {
    return json_line(Json{{"run", plan.run},
                          {"workflow", plan.workflow},
                          {"project", plan.lineage.project},
                          {"branch", text_or_null(plan.lineage.branch)}}) +
           '\n';
}

std::string json_pruned(const Strings& runs, std::uintmax_t bytes) {
    return json_line(Json{{"runs", runs}, {"bytes", bytes}}) + '\n';
}

}  // namespace daisyflow
