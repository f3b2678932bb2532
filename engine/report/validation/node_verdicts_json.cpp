#include "report/validation/node_verdicts_json.h"

#include "base/hostlist.h"

namespace daisyflow {
namespace {

Json describe(const NodeVerdict& node, const Strings& checks) {
    Json json{{"name", node.name},
              {"verdict", name_of(node.fitness)},
              {"reasons", node.reasons},
              {"warnings", node.warnings},
              {"state", text_or_null(node.state)},
              {"reachable", node.is_reachable},
              {"drained", node.was_drained},
              {"not_drained_because", text_or_null(node.drain_note)},
              {"checks", Json::object()}};
    for (std::size_t i = 0; i < node.marks.size(); ++i) {
        const CheckResult& check_result = node.marks[i];
        json["checks"][checks.at(i)] = {{"verdict", name_of(check_result.fitness)},
                                        {"reasons", check_result.reasons},
                                        {"against_peers", check_result.against_peers},
                                        {"share_of_peak", check_result.share_of_peak}};
    }
    return json;
}

}  // namespace

void add_nodes(Json& report, const ValidationResult& validation) {
    report["nodes"] = Json::array();
    for (const NodeVerdict& node : validation.nodes)
        report["nodes"].push_back(describe(node, validation.checks));
    for (const NodeStatus status : {NodeStatus::passed, NodeStatus::failed, NodeStatus::untested})
        report["hostlists"][std::string(name_of(status))] =
            format_hostlist(validation.names_with_status(status));
    report["common_causes"] = validation.common_causes;
    report["not_tested"] = validation.not_tested;
    report["advice"] = Json::array();
    for (const Advice& advice : validation.advice)
        report["advice"].push_back({{"purpose", advice.purpose}, {"commands", advice.commands}});
}

}  // namespace daisyflow
