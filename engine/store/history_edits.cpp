#include "store/history_edits.h"

#include <fmt/core.h>

#include "base/text.h"
#include "base/time.h"
#include "model/case_matching.h"
#include "store/history_file_format.h"
#include "store/series_renames.h"

namespace daisyflow {
namespace {

// If the file exists, another process has made the same edit.
void write_beside(const StoredRun& run, std::string_view suffix, const std::string& name,
                  const std::string& content) {
    static_cast<void>(
        write_once(run.file.parent_path() / fmt::format("{}{}{}", run.id, suffix, name), content));
}

}  // namespace

void accept_cases(const StoredRun& run, const Strings& ids) {
    std::string lines;
    for (const auto& id : ids) lines += line_of({id});
    write_beside(run, case_acceptance_suffix, digest_of(lines), lines);
}

std::set<std::string> read_accepted_cases(const StoredRun& run) {
    std::set<std::string> ids;
    for (const Path& file : run.case_acceptances) {
        for (const auto& line : split(read_file(file), "\n")) ids.insert(cells_of(line)[0]);
    }
    return ids;
}

AcceptedCases last_case_acceptances(const HistoryKey& key) {
    Strings warnings;  // Reading the history gives the same ones.
    const std::vector<Rename> renames = read_renames(key, warnings);
    AcceptedCases accepted;
    for (const StoredRun& run : list_stored_runs(key)) {
        const std::set<std::string> ids = read_accepted_cases(run);
        if (ids.empty()) continue;
        for (const auto& id : with_other_names({ids.begin(), ids.end()}, renames))
            accepted[normalised_id(id)] = run.id;
    }
    return accepted;
}

void set_dropped(const StoredRun& run, bool is_dropped) {
    if (run.is_dropped() == is_dropped) return;
    write_beside(run, is_dropped ? drop_suffix : restore_suffix,
                 std::to_string(is_dropped ? run.drops : run.restores),
                 format_utc(wall_time()) + '\n');
}

Strings dropped_runs(const HistoryKey& key) {
    Strings ids;
    for (const StoredRun& run : list_runs_with_dropped(key)) {
        if (run.is_dropped()) ids.push_back(run.id);
    }
    return ids;
}

}  // namespace daisyflow
