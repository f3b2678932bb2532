// What a validation holds against peers: its cases' figures, and their versions and fingerprints.
#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <vector>

#include "model/run_report.h"
#include "validation/peer_outlier_test.h"

namespace daisyflow {

// Those of one kind are each other's peers. `case_id` is the name of the check.
using FigureKind = SeriesKey;

struct NodeFigure {
    std::size_t index;  // of the case
    std::string part;   // empty: the case as a whole
    FigureKind kind;
    const Metric* metric;
    PeerCriteria criteria;
    std::string gpu;  // that a kernel ran on; empty for the CPU

    // The runtime of a command that names no figure and no threshold.
    bool is_incidental_runtime = false;
};

// What is no quantity, and is to be the same on like nodes.
struct NodeVersions {
    std::size_t index;
    FigureKind kind;
    Pairs values;
    bool change_with_upgrades = false;
};

// A case's parts, or the case as its only one. It points into the result.
struct PartView {
    std::string name;
    const std::vector<Metric>* metrics;
    Pairs circumstances;
    std::string headline;
};
[[nodiscard]] std::vector<PartView> parts_of(const Benchmark& benchmark, const Result& result);

// "triad[op=copy]" of "triad[op=copy]@zinnia/zinnia1".
[[nodiscard]] std::string check_of(const std::string& case_id);

[[nodiscard]] bool has_check(const Plan& plan, const std::string& check);

// Whether it is 0 where more is better, or a negative rate.
[[nodiscard]] bool shows_no_work(Better better, double value, const std::string& unit);

// Whether its command names no figure, and ended before its runtime could say more than how long a
// process takes to start. Such a check only passes or fails.
[[nodiscard]] bool measures_only_startup(const NodeFigure& figure);

// "triad", or "network bandwidth" where the check's name does not say which figure it is.
[[nodiscard]] std::string label_of(const NodeFigure& figure);

// ", NUMA domain 1" for "numa:1"; empty for a case as a whole.
[[nodiscard]] std::string describe_part_location(const std::string& part);

// `with_named` adds those under `metrics`, which are shown and not judged.
[[nodiscard]] std::vector<NodeFigure> figures_in(const Report& report, bool with_named = false);
[[nodiscard]] std::vector<NodeVersions> versions_in(const Report& report);

template <typename Item>
[[nodiscard]] std::map<std::string, std::vector<const Item*>> by_kind(
    const std::vector<Item>& items) {
    std::map<std::string, std::vector<const Item*>> kinds;
    for (const Item& item : items) kinds[item.kind.joined()].push_back(&item);
    return kinds;
}

}  // namespace daisyflow
