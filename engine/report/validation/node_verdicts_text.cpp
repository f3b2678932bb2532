#include "report/validation/node_verdicts_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/files.h"
#include "base/hostlist.h"
#include "base/text.h"
#include "report/text_table.h"
#include "report/validation/figure_ranges.h"

namespace daisyflow {
namespace {

constexpr std::size_t widest_evidence = 400;
constexpr std::size_t most_logs = 10;

// Nodes of which the same is to be said share a row.
std::string node_table(const ValidationResult& evaluation) {
    using Said = std::pair<NodeStatus, Strings>;
    std::vector<std::pair<Said, Strings>> groups;
    std::map<Said, std::size_t> places;
    for (const NodeVerdict& node : evaluation.nodes) {
        const auto [place, fresh] =
            places.try_emplace({node.fitness, evidence_on(node)}, groups.size());
        if (fresh) groups.emplace_back(place->first, Strings());
        groups[place->second].second.push_back(node.name);
    }
    std::vector<Strings> rows{{"node", "verdict", "evidence"}};
    for (const auto& [said, names] : groups) {
        constexpr std::size_t widest_names = 40;
        const std::string hostlist = format_hostlist(names);
        rows.push_back({hostlist.size() > widest_names && names.size() > 1
                            ? counted(names.size(), "node")
                            : hostlist,
                        std::string(name_of(said.first))});
        Strings lines;
        for (const auto& line : said.second) lines.push_back(shortened(line, widest_evidence));
        if (rows.back()[0] != hostlist && !lines.empty()) lines.push_back("these are " + hostlist);
        for (const auto& line : lines) {
            if (rows.back().size() > 2) rows.emplace_back(2);
            rows.back().push_back(line);
        }
    }
    return format_table(std::move(rows)) + '\n';
}

std::string figure_table(const Report& report) {
    Footnotes footnotes;
    auto rows = figure_ranges(report, footnotes);
    if (rows.empty()) return "";
    std::string text = format_table(std::move(rows), "llrrr");
    for (const auto& line : footnotes.lines()) text += printable(line) + '\n';
    return text + '\n';
}

std::string list_logs(const Report& report) {
    const Strings failed = report.nodes->names_with_status(NodeStatus::failed);
    Strings lines;
    Strings tails;
    for (std::size_t i = 0; i < report.cases.size() && lines.size() < most_logs; ++i) {
        const Result& result = report.cases[i];
        const Case& one = report.plan->cases[i];
        const bool concerns_a_failed_node =
            std::ranges::any_of(report.plan->shapes[one.shape].nodes,
                                [&](const auto& node) { return contains(failed, node); });
        if (result.status == Status::passed || result.log.empty() || one.repeats ||
            (!concerns_a_failed_node && !result.node.empty()))
            continue;
        if (contains(tails, result.tail)) continue;
        tails.push_back(result.tail);
        std::string line =
            fmt::format("{}: {}", one.id, (Path(report.directory) / result.log).string());
        for (const auto& printed : split(result.tail, "\n")) line += "\n    | " + printed;
        lines.push_back(line + '\n');
    }
    return lines.empty() ? "" : join(lines, "") + '\n';
}

}  // namespace

Strings evidence_on(const NodeVerdict& node) {
    Strings lines = node.reasons;
    if (node.was_drained) lines.emplace_back("it has been drained");
    if (!node.drain_note.empty()) lines.push_back("it was not drained: " + node.drain_note);
    for (const auto& warning : node.warnings) lines.push_back("warning: " + warning);
    return lines;
}

std::string text_advice(const ValidationResult& nodes) {
    std::string text;
    for (const Advice& advice : nodes.advice) {
        text += advice.purpose + ":\n";
        for (const auto& command : advice.commands) text += "  " + command + '\n';
        text += '\n';
    }
    return printable(text);
}

std::string text_validation(const Report& report) {
    const ValidationResult& nodes = *report.nodes;
    std::string text = list_logs(report);
    if (!nodes.not_tested.empty()) text += "Not tested:\n";
    for (const auto& line : nodes.not_tested) text += "  " + join(split(line, "\n"), " ") + '\n';
    if (!nodes.not_tested.empty()) text += '\n';
    text += text_advice(nodes);
    text += fmt::format("{}, run {}: {} ({})\n{}\n", report.plan->workflow, report.plan->run,
                        name_of(report.tally.overall_status()), report.tally.describe(),
                        report.directory);
    for (const auto& cause : nodes.common_causes) text += "common cause: " + cause + '\n';
    for (const auto& warning : report.warnings()) text += "warning: " + warning + '\n';
    text += '\n';
    for (const NodeStatus fitness :
         {NodeStatus::passed, NodeStatus::failed, NodeStatus::untested}) {
        const std::string hostlist = format_hostlist(nodes.names_with_status(fitness));
        text += hostlist.empty()
                    ? fmt::format("{}:\n", name_of(fitness))
                    : fmt::format("{:<10}{}\n", std::string(name_of(fitness)) + ':', hostlist);
    }
    return node_table(nodes) + figure_table(report) + printable(text);
}

}  // namespace daisyflow
