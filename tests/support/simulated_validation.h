// A validation of made-up nodes, carried to its verdicts without a cluster.
#pragma once

#include <functional>
#include <map>
#include <string>

#include "base/hostlist.h"
#include "tests/support/workflows.h"
#include "validation/node_verdicts.h"
#include "validation/peer_history_entry.h"
#include "validation/retests.h"

namespace daisyflow::test {

class Fleet {
public:
    // Gives a case's result from its nodes, and from how often the first of them has been measured
    // before. During the call, `check` is the name of the case's benchmark.
    using Measure = std::function<Result(const Strings& nodes, int before)>;

    // Each of the benchmarks has the same `keys`.
    Fleet(const std::string& hostlist, const std::string& keys, const Strings& benchmarks = {"b"}) {
        Strings entries;
        for (const auto& name : benchmarks) entries.push_back(join({name, ": {", keys, "}"}, ""));
        std::vector<ClusterNode> nodes;
        for (const auto& name : parse_hostlist(hostlist)) nodes.push_back({name});
        Expanded expanded = expand_text(
            "steps: {run: {" + join(entries, ", ") + "}}",
            {.partitions = {"p"}, .nodes = {{"p", nodes}}, .validation = ValidationSettings{"p"}});
        REQUIRE(expanded.errors == "");
        plan = std::move(expanded.plan);
    }

    const ValidationResult& validate(const Measure& measure) {
        report = {.plan = &plan};
        std::map<std::string, int> counts;
        std::vector<Round> rounds;
        Strings task_failures;
        while (!report.nodes) {
            for (std::size_t i = report.cases.size(); i < plan.cases.size(); ++i) {
                const Strings& nodes = plan.shapes[plan.cases[i].shape].nodes;
                Result result{.status = Status::skipped, .reason = plan.cases[i].skip_reason};
                check = plan.benchmark_of(plan.cases[i]).name;
                if (result.reason.empty()) result = measure(nodes, counts[nodes[0] + check]++);
                if (!result.metrics.empty()) result.node = nodes[0];
                task_failures.push_back(result.status == Status::lost ? result.reason : "");
                report.cases.push_back(std::move(result));
            }
            evidence_by_case = case_evidence_of(report, task_failures, earlier);
            evidence_table = evidence_table_of(plan, evidence_by_case, absent);
            rounds.push_back(plan_retests(plan, evidence_table));
            if (rounds.back().new_cases.empty()) report.nodes = judge_nodes(plan, evidence_table);
            add_cases_of_rounds(plan, rounds);
        }
        return *report.nodes;
    }

    [[nodiscard]] std::string nodes_with(NodeStatus status) const {
        return format_hostlist(report.nodes->names_with_status(status));
    }

    // The reasons of the first node in the report, which lists failed nodes first.
    [[nodiscard]] std::string reasons() const { return join(report.nodes->nodes[0].reasons, "\n"); }

    Plan plan;
    std::string check;
    Report report;
    std::vector<CaseEvidence> evidence_by_case;
    EvidenceTable evidence_table;
    PeerHistory earlier;
    std::map<std::string, std::string> absent;
};

inline constexpr const char* printing = "command: x, extract: {bw: {regex: '(.*)', unit: GB/s}}";

inline Metric runtime(double seconds = 1) {
    return {"runtime", "s", Better::lower, seconds, {seconds}, "clock"};
}

// What a case of `printing` gives.
inline Result printed(double gigabytes, const std::string& cpu = "one") {
    return {.status = Status::passed,
            .metrics = {runtime(), {"bw", "B/s", Better::higher, gigabytes * 1e9, {}, "output"}},
            .circumstances = {{"cpu", cpu}}};
}

inline Result failure(const std::string& reason = "it crashed") {
    return {.status = Status::failed, .reason = reason, .metrics = {{"runtime"}}};
}

// A pair is as slow as its slower end.
inline Fleet::Measure slow(const Strings& names, double share = 0.61) {
    return [=](const Strings& nodes, int) {
        const auto is_slow = [&](const std::string& node) { return contains(names, node); };
        return printed(std::ranges::any_of(nodes, is_slow) ? 100 * share : 100);
    };
}

// A triad on each NUMA domain.
inline Result domains(const std::vector<double>& gigabytes, std::optional<double> peak,
                      int cores = 32) {
    Result result{.status = Status::passed, .metrics = {runtime()}};
    for (const double value : gigabytes) {
        result.parts.push_back({"numa:" + std::to_string(result.parts.size()),
                                {{.key = "memory_bandwidth",
                                  .unit = "B/s",
                                  .better = Better::higher,
                                  .value = value * 1e9,
                                  .source = "analytic",
                                  .peak = peak}},
                                {{"cpu", "one"}, {"cores", std::to_string(cores)}}});
    }
    return result;
}

}  // namespace daisyflow::test
