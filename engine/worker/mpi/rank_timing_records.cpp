#include "worker/mpi/rank_timing_records.h"

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "base/units.h"

namespace daisyflow {
namespace {

using Intervals = std::vector<std::pair<double, double>>;

std::vector<double> numbers_in(std::string_view line) {
    std::vector<double> numbers;
    for (const auto& word : split(line, " \n")) {
        if (const auto number = parse_number(word)) numbers.push_back(*number);
    }
    return numbers;
}

// Adds one node's ranks to `call`, and returns the total number of ranks that they report.
double add_node(const std::string& records, LauncherCall& call) {
    double first = INFINITY;
    double last = 0;
    double expected = 0;
    for (const auto& line : split(records, "\n")) {
        const auto numbers = numbers_in(line);
        if (numbers.size() != 5) continue;
        ++call.ranks;
        first = std::min(first, numbers[0]);
        last = std::max(last, numbers[1]);
        call.rank_cpu_seconds += numbers[2];
        call.rank_max_rss = std::max(call.rank_max_rss, numbers[3]);
        expected = std::max(expected, numbers[4]);
    }
    call.rank_seconds = std::max(call.rank_seconds, last - first);
    return expected;
}

LauncherCall read_call(const Path& folder) {
    const std::string own = read_if_present(folder / "launcher").value_or("");
    LauncherCall call{own.empty() ? "the launcher" : own.substr(0, own.find(' '))};
    double expected = 1;
    for (const auto& name : list_directory(folder)) {
        if (name.starts_with("node-"))
            expected = std::max(expected, add_node(read_file(folder / name), call));
        if (name == "other-work") call.has_other_work = true;
        if (name == "leftovers") call.has_leftovers = true;
    }
    const auto numbers = numbers_in(own);
    if (numbers.size() != 4) return call;
    call.start = numbers[0];
    call.end = numbers[1];
    call.cpu_seconds = numbers[2];
    call.max_rss = numbers[3];
    call.is_timed = static_cast<double>(call.ranks) >= expected;
    return call;
}

// Returns the length of the union of the intervals.
double length_of(Intervals intervals) {
    std::ranges::sort(intervals);
    double length = 0;
    double reached = -std::numeric_limits<double>::infinity();
    for (const auto& [start, end] : intervals) {
        length += std::max(0.0, end - std::max(start, reached));
        reached = std::max(reached, end);
    }
    return length;
}

}  // namespace

std::vector<LauncherCall> read_launches(const Path& folder) {
    std::vector<LauncherCall> calls;
    for (const auto& name : list_directory(folder)) calls.push_back(read_call(folder / name));
    return calls;
}

Outcome without_launchers(Outcome whole, const std::vector<LauncherCall>& calls) {
    Intervals launches;
    Intervals ranks;
    double launcher_cpu = 0;
    double rank_cpu = 0;
    double launcher_rss = 0;
    double rank_rss = 0;
    for (const LauncherCall& call : calls) {
        launches.emplace_back(call.start, call.end);
        // A launcher may wait a long time for resources, but ends soon after its ranks.
        const double first_rank = std::max(call.start, call.end - call.rank_seconds);
        ranks.emplace_back(call.includes_launcher_time() ? call.start : first_rank, call.end);
        launcher_cpu += call.cpu_seconds;
        rank_cpu += call.rank_cpu_seconds;
        launcher_rss = std::max(launcher_rss, call.max_rss);
        rank_rss = std::max(rank_rss, call.rank_max_rss);
    }
    whole.seconds = std::max(0.0, whole.seconds - length_of(launches)) + length_of(ranks);
    whole.cpu_seconds = std::max(0.0, whole.cpu_seconds - launcher_cpu) + rank_cpu;
    whole.max_rss = std::max(whole.max_rss > launcher_rss ? whole.max_rss : 0, rank_rss);
    return whole;
}

bool overlap(const std::vector<LauncherCall>& calls) {
    return std::ranges::any_of(calls, [&](const LauncherCall& one) {
        return std::ranges::any_of(calls, [&](const LauncherCall& other) {
            return &one != &other && one.start <= other.start && other.start < one.end;
        });
    });
}

}  // namespace daisyflow
