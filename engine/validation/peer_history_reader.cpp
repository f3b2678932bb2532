#include "validation/peer_history_reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/exception_message.h"
#include "base/text.h"
#include "store/history_files.h"

namespace daisyflow {
namespace {

// The runs with a series' last point, its last pass, or its first pass since the start or since any
// accepted run. An accepted run is always needed.
std::set<std::string> needed_runs(const History& history, const std::set<std::string>& accepted) {
    std::set<std::string> needed = accepted;
    for (const Series& series : history.series) {
        std::string last_pass;
        for (const Point& point : series.points) {
            if (!is_a_pass(history, series, point)) continue;
            const std::string& run = history.runs[point.run].id;
            if (last_pass.empty() || accepted.upper_bound(last_pass) != accepted.upper_bound(run))
                needed.insert(run);
            last_pass = run;
        }
        needed.insert({last_pass, history.runs[series.points.back().run].id});
    }
    return needed;
}

// Empty if the index is out of date, or was written for a later run than `before`.
std::set<std::string> superseded_runs(const Strings& index, const std::string& digest,
                                      const std::map<std::string, std::string>& modified,
                                      const std::string& before) {
    if (index.empty() || index[0] != digest) return {};
    std::set<std::string> superseded;
    for (std::size_t i = 1; i < index.size(); ++i) {
        const Strings cells = split(index[i], "\t");
        const auto run = cells.size() == 3 ? modified.find(cells[0]) : modified.end();
        if (run == modified.end() || run->first >= before || run->second != cells[1]) return {};
        if (cells[2] == "superseded") superseded.insert(run->first);
    }
    return superseded;
}

History read_needed_runs(const HistoryKey& key, const std::set<std::string>& accepted,
                         const std::string& before, Strings& warnings) {
    const Path file = history_index_file(key);
    const std::string digest = digest_of(join({accepted.begin(), accepted.end()}, " "));
    std::map<std::string, std::string> modified;  // by run
    for (const StoredRun& run : list_stored_runs(key)) {
        std::error_code removed;
        const auto time = std::filesystem::last_write_time(run.file, removed);
        modified[run.id] = std::to_string(time.time_since_epoch().count());
    }
    std::set<std::string> listed;
    try {
        listed = superseded_runs(split(read_file(file), "\n"), digest, modified, before);
    } catch (const SystemError&) {
        // Without an index, all runs are read.
    }
    History history = read_history(key, {.before = before, .skipped = listed}, warnings);
    for (const PastRun& run : history.runs) listed.insert(run.id);
    const std::set<std::string> needed = needed_runs(history, accepted);
    std::string index = digest + '\n';
    for (const auto& [id, time] : modified) {
        if (listed.contains(id))
            index += fmt::format("{}\t{}\t{}\n", id, time,
                                 needed.contains(id) ? "needed" : "superseded");
    }
    try {
        replace_file(file, index);
    } catch (const SystemError&) {
        // A user who may only read this history gets the same verdicts, more slowly.
    }
    return history;
}

}  // namespace

PeerHistory read_peer_history(const Plan& plan, Strings& warnings) {
    std::vector<History> histories;
    try {
        std::vector<HistoryKey> keys = list_history_keys("");
        std::erase_if(keys, [&](const auto& key) { return key.project != plan.lineage.project; });
        std::set<std::string> accepted;
        for (const HistoryKey& key : keys) {
            for (const StoredRun& run : list_stored_runs(key)) {
                if (run.is_accepted) accepted.insert(run.id);
            }
        }
        for (const HistoryKey& key : keys) {
            History history = read_needed_runs(key, accepted, plan.run, warnings);
            if (is_relevant_history(history, plan)) histories.push_back(std::move(history));
        }
    } catch (const std::runtime_error& error) {
        warnings.push_back(fmt::format("earlier passes were left out: {}", message_of(error)));
    }
    return PeerHistory(histories);
}

}  // namespace daisyflow
