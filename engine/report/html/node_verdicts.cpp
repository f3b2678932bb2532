// A validation's verdicts: the evidence against nodes, the node-by-check heat map, and what to do.
#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/hostlist.h"
#include "base/text.h"
#include "report/html/markup.h"
#include "report/html/sections.h"
#include "report/insertion_ordered_map.h"
#include "report/validation/figure_ranges.h"
#include "report/validation/node_verdicts_text.h"

namespace daisyflow::html {
namespace {

// A thousand nodes with twenty checks fit, unless most cells have a reason or a warning.
constexpr std::size_t most_map_bytes = 1'500'000;
constexpr std::size_t most_evidence_bytes = 500'000;
constexpr std::size_t most_reasons = 12;  // of one node
constexpr std::size_t most_gaps = 100;
constexpr std::size_t longest_reason = 400;

// A cell is one shade darker for each of these that its share of the peers' median is below.
constexpr std::array shade_limits{0.97, 0.93, 0.85};

std::string list_of(const Strings& sentences, std::size_t most) {
    std::string items;
    for (std::size_t i = 0; i < std::min(sentences.size(), most); ++i)
        items += element("li", shortened(sentences[i], longest_reason));
    if (sentences.size() > most)
        items += element("li", fmt::format("{} more in report.json", sentences.size() - most));
    return "<ul>" + items + "</ul>";
}

Strings reasons_and_warnings(const CheckResult& check_result) {
    Strings lines = check_result.reasons;
    for (const auto& warning : check_result.warnings) lines.push_back("warning: " + warning);
    return lines;
}

std::string node_status_cell(NodeStatus status) {
    return cell(name_of(status), status == NodeStatus::failed ? "bad" : "");
}

std::string state_of(const NodeVerdict& node) {
    Strings facts;
    if (!node.state.empty()) facts.push_back(node.state);
    if (node.is_reachable && node.fitness != NodeStatus::passed)
        facts.emplace_back("users' jobs can reach it");
    return join(facts, "; ");
}

// Nodes with the same verdict and evidence, such as a drained rack, share a row.
std::string evidence_table(const ValidationResult& validation) {
    InsertionOrderedMap<std::string, Strings> rows;
    for (const NodeVerdict& node : validation.nodes) {
        if (node.fitness == NodeStatus::passed && node.warnings.empty()) continue;
        const std::string cells =
            fmt::format(R"({}<td class="prose">{}</td>{})", node_status_cell(node.fitness),
                        list_of(evidence_on(node), most_reasons), cell(state_of(node), "name"));
        rows[cells].push_back(node.name);
    }
    Table table({"nodes", "verdict", "evidence", "in Slurm"}, most_evidence_bytes);
    for (const auto& [cells, names] : rows.entries())
        table.add_row(cell(format_hostlist(names), "hosts") + cells, true);
    return table.html();
}

std::string style_of(const CheckResult& check_result) {
    if (check_result.fitness != NodeStatus::passed)
        return std::string(name_of(check_result.fitness));
    return fmt::format("h{}", std::ranges::count_if(shade_limits, [&](double limit) {
                           return check_result.against_peers.value_or(1) < limit;
                       }));
}

// When the column is sorted, failed nodes come first, then untested ones, and then the slowest.
std::string check_cell(const CheckResult& check_result) {
    constexpr std::array<std::string_view, node_status_names.size()> signs{"✗", "–", "✓"};
    const auto rank = static_cast<std::size_t>(check_result.fitness);
    const bool warns = check_result.fitness == NodeStatus::passed && !check_result.warnings.empty();
    std::string content(warns ? "<b>!</b>" : signs.at(rank));
    if (check_result.against_peers)
        content += fmt::format(" {:.0f}%", 100 * *check_result.against_peers);
    if (check_result.share_of_peak)
        content +=
            element("small", fmt::format("{:.0f}% of peak", 100 * *check_result.share_of_peak));
    const std::string tooltip =
        shortened(join(reasons_and_warnings(check_result), "\n"), longest_reason);
    const double figure =
        check_result.against_peers.value_or(check_result.share_of_peak.value_or(1));
    return fmt::format(R"(<td class="{}" data-n="{:.5g}"{}>{}</td>)", style_of(check_result),
                       10 * static_cast<double>(rank) + std::clamp(figure, 0.0, 9.0),
                       tooltip.empty() ? "" : fmt::format(R"( title="{}")", escaped(tooltip)),
                       content);
}

std::string legend() {
    std::string items = R"(<li><span class="h0">✓</span> passed</li>)";
    for (std::size_t i = 0; i < shade_limits.size(); ++i)
        items += fmt::format(R"(<li><span class="h{}">✓</span> below {:.0f}%</li>)", i + 1,
                             100 * shade_limits.at(i));
    return fmt::format(R"(<ul class="legend">{}<li><span class="h0"><b>!</b></span> warning</li>)"
                       R"(<li><span class="failed">✗</span> failed</li>)"
                       R"(<li><span class="untested">–</span> not tested</li></ul>)",
                       items);
}

std::string heat_map(const ValidationResult& validation) {
    if (validation.checks.empty()) return "";
    Strings headings{"node", "verdict"};
    headings.insert(headings.end(), validation.checks.begin(), validation.checks.end());
    Table table(headings, most_map_bytes);
    for (const NodeVerdict& node : validation.nodes) {
        std::string cells = cell(node.name) + node_status_cell(node.fitness);
        for (std::size_t i = 0; i < validation.checks.size(); ++i)
            cells += check_cell(i < node.marks.size() ? node.marks[i] : CheckResult());
        table.add_row(cells);
    }
    return fmt::format(R"({}{}<div class="map">{}{}</div>)", element("h3", "Node by check"),
                       element("p",
                               "A cell has the node's worst figure in that check, as a share of "
                               "its peers' median and of the theoretical peak. Less is worse.",
                               "remark"),
                       legend(), table.html());
}

std::string range_table(const Report& report) {
    Footnotes footnotes;
    std::vector<Strings> rows = figure_ranges(report, footnotes);
    if (rows.empty()) return "";
    Table table(rows.front());
    table.footnotes = std::move(footnotes);
    for (std::size_t i = 1; i < rows.size(); ++i) {
        std::string cells;
        for (const auto& text : rows[i]) cells += cell(text);
        table.add_row(cells);
    }
    return element("h3", "Figures over all nodes") + table.html();
}

std::string hostlists(const ValidationResult& validation) {
    std::string entries;
    for (const NodeStatus status : {NodeStatus::passed, NodeStatus::failed, NodeStatus::untested}) {
        const Strings names = validation.names_with_status(status);
        if (names.empty()) continue;
        entries += fmt::format("<dt>{} {}</dt><dd>{}</dd>", names.size(), name_of(status),
                               element("code", format_hostlist(names)));
    }
    return "<dl>" + entries + "</dl>";
}

}  // namespace

std::string nodes_section(const PageData& page_data) {
    if (!page_data.report.nodes) return "";
    const ValidationResult& validation = *page_data.report.nodes;
    std::string html;
    if (!validation.common_causes.empty())
        html = element("h3", "Common cause") + list_of(validation.common_causes, most_gaps);
    html += evidence_table(validation) + hostlists(validation) + heat_map(validation) +
            range_table(page_data.report);
    if (!validation.not_tested.empty())
        html += element("h3", "Not tested") + list_of(validation.not_tested, most_gaps);
    if (!validation.advice.empty()) html += element("h3", "What to do");
    for (const auto& [purpose, commands] : validation.advice)
        html += fmt::format(R"(<div class="notice">{}{}</div>)", element("p", purpose + ":"),
                            commands.empty() ? "" : element("pre", join(commands, "\n")));
    return html;
}

}  // namespace daisyflow::html
