#include "report/json_nodes.h"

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
        const Mark& mark = node.marks[i];
        json["checks"][checks.at(i)] = {{"verdict", name_of(mark.fitness)},
                                        {"reasons", mark.reasons},
                                        {"against_peers", mark.against_peers},
                                        {"share_of_peak", mark.share_of_peak}};
    }
    return json;
}

}  // namespace

void add_nodes(Json& report, const NodeJudgement& judgement) {
    report["nodes"] = Json::array();
    for (const NodeVerdict& node : judgement.nodes)
        report["nodes"].push_back(describe(node, judgement.checks));
    for (const Fitness fitness : {Fitness::passed, Fitness::failed, Fitness::untested})
        report["hostlists"][std::string(name_of(fitness))] =
            format_hostlist(judgement.names_that(fitness));
    report["common_causes"] = judgement.common_causes;
    report["not_tested"] = judgement.not_tested;
    report["advice"] = Json::array();
    for (const Advice& advice : judgement.advice)
        report["advice"].push_back({{"purpose", advice.purpose}, {"commands", advice.commands}});
}

}  // namespace daisyflow
