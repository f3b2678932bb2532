#include "store/history_files.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <unordered_map>

#include "base/error.h"
#include "base/file_streaming.h"
#include "base/files.h"
#include "base/text.h"
#include "model/case_matching.h"
#include "store/home_directory.h"

namespace daisyflow {
namespace {

constexpr int history_format = 1;
constexpr std::string_view magic = "daisyflow-history";
constexpr std::string_view entry_suffix = ".tsv";
constexpr std::string_view acceptance_suffix = ".accepted";

constexpr std::size_t cells_in_older_header = 6;

// So many runs are read however large they are, because a verdict from fewer would say little.
constexpr std::size_t fewest_runs = 10;

Path folder_of(const HistoryKey& key) {
    return home_directory() / "history" / digest_of(key.workflow) / digest_of(key.project) /
           digest_of(key.branch);
}

std::string line_of(const Strings& cells) {
    std::string line;
    for (const auto& cell : cells) {
        for (const char letter : cell) {
            const auto special = std::string_view("\t\n\\").find(letter);
            if (special != std::string_view::npos) line += '\\';
            line += special == std::string_view::npos ? letter : "tn\\"[special];
        }
        line += '\t';
    }
    line.back() = '\n';
    return line;
}

Strings cells_of(std::string_view line) {
    Strings cells(1);
    for (std::size_t i = 0; i < line.size(); ++i) {
        if (line[i] == '\t') {
            cells.emplace_back();
        } else if (line[i] == '\\' && i + 1 < line.size()) {
            const char letter = line[++i];
            cells.back() += letter == 't' ? '\t' : (letter == 'n' ? '\n' : letter);
        } else {
            cells.back() += line[i];
        }
    }
    return cells;
}

struct DamagedFile : std::exception {};

template <typename Number>
Number number_in(std::string_view cell) {
    Number number{};
    const auto [end, error] = std::from_chars(cell.begin(), cell.end(), number);
    if (error != std::errc() || end != cell.end() || !std::isfinite(number)) throw DamagedFile();
    return number;
}

std::string_view take_last_cell(std::string_view& line) {
    const auto start = line.rfind('\t');
    if (start == std::string_view::npos) throw DamagedFile();
    return std::exchange(line, line.substr(0, start)).substr(start + 1);
}

// Returns the first two lines. A line that the file lacks is empty.
std::array<std::string, 2> first_lines(const Path& file) {
    std::array<std::string, 2> first;
    repeat_while_stale([&] {
        LineReader lines(file);
        for (std::string& line : first) line = lines.next().value_or("");
    });
    return first;
}

Strings parse_header(std::string_view line, const Path& file) {
    Strings header = cells_of(line);
    if (header.size() < 2 || header[0] != magic) throw DamagedFile();
    if (number_in<int>(header[1]) > history_format)
        throw InputError(
            fmt::format("{} is of format {}, and this daisyflow knows formats up to {}; upgrade it",
                        file.string(), header[1], history_format));
    if (header.size() < cells_in_older_header) throw DamagedFile();
    return header;
}

class HistoryReader {
public:
    HistoryReader(const HistoryKey& key, const HistoryFilter& filter)
        : history_{key}, filter_(filter) {}

    // Adds all of the run, or nothing.
    void add_run(const Path& file, bool is_accepted) {
        LineReader lines(file);
        const Strings header = parse_header(lines.next().value_or(""), file);
        const PastRun run{file.stem(), number_in<double>(header[5]), is_accepted,
                          header.size() == cells_in_older_header || header[6] == "complete"};
        std::vector<std::uint32_t> contexts;
        std::vector<std::pair<std::size_t, Point>> points;
        while (const auto next = lines.next()) {
            std::string_view line = *next;
            if (line.starts_with("c\t")) {
                contexts.push_back(context_for(line));
            } else if (is_wanted(line)) {
                const auto value = number_in<double>(take_last_cell(line));
                const auto finding = static_cast<std::size_t>(
                    std::ranges::find(change_kind_names, take_last_cell(line)) -
                    change_kind_names.begin());
                const auto context = number_in<std::size_t>(take_last_cell(line));
                if (finding == change_kind_names.size() || context >= contexts.size())
                    throw DamagedFile();
                // An unchanged figure keeps its baseline, so that accepting does not hide a drift.
                const bool is_new_normal =
                    is_accepted && static_cast<ChangeKind>(finding) != ChangeKind::unchanged;
                points.emplace_back(
                    series_for(line),
                    Point{value, static_cast<ChangeKind>(finding), is_new_normal,
                          static_cast<std::uint32_t>(history_.runs.size()), contexts[context]});
            }
        }
        if (lines.has_rest()) throw DamagedFile();
        for (const auto& [series, point] : points) history_.series[series].points.push_back(point);
        history_.runs.push_back(run);
    }

    History finish() && {
        std::erase_if(history_.series, [](const Series& series) { return series.points.empty(); });
        return std::move(history_);
    }

private:
    [[nodiscard]] bool is_wanted(std::string_view line) {
        if (!line.starts_with("w\t") && !line.starts_with("u\t")) throw DamagedFile();
        if (filter_.only_watched && line[0] == 'u') return false;
        if (!filter_.cases) return true;
        const std::string_view cell = line.substr(2, line.find('\t', 2) - 2);
        return (!contains(cell, '\\') && filter_.cases->contains(cell)) || is_respelled(cell);
    }

    // Whether the cell is the id of a wanted case in another spelling.
    bool is_respelled(std::string_view cell) {
        if (normalised_ids_.empty()) {
            for (const std::string_view id : *filter_.cases)
                normalised_ids_.insert(normalised_id(id));
        }
        const auto [place, is_new] = respelled_.try_emplace(key_ = cell);
        if (is_new) place->second = normalised_ids_.contains(normalised_id(cells_of(cell)[0]));
        return place->second;
    }

    std::uint32_t context_for(std::string_view line) {
        const auto [place, is_new] =
            contexts_.try_emplace(std::string(line), static_cast<std::uint32_t>(contexts_.size()));
        if (!is_new) return place->second;
        const Strings cells = cells_of(line);
        Pairs& context = history_.contexts.emplace_back();
        for (std::size_t i = 2; i < cells.size(); i += 2)
            context.emplace_back(cells[i - 1], cells[i]);
        return place->second;
    }

    // The latest run decides whether the series is watched, and which way is better.
    std::size_t series_for(std::string_view line) {
        const std::string_view better = take_last_cell(line);
        if (line.size() < 2) throw DamagedFile();
        key_ = line.substr(2);
        auto place = series_.find(key_);
        if (place == series_.end()) {
            const Strings cells = cells_of(key_);
            if (cells.size() != 6) throw DamagedFile();
            place = series_.emplace(key_, history_.series.size()).first;
            const std::size_t end = std::min(cells[5].find(' '), cells[5].size());
            history_.series.push_back(
                {.key = {cells[0], cells[1], cells[2], cells[3], cells[4], cells[5].substr(0, end)},
                 .former_definitions = split(cells[5].substr(end), " ")});
        }
        Series& series = history_.series[place->second];
        series.is_watched = line[0] == 'w';
        series.better = better.empty() ? Better::unknown
                                       : (better == "higher" ? Better::higher : Better::lower);
        return place->second;
    }

    History history_;
    const HistoryFilter& filter_;
    std::unordered_map<std::string, std::uint32_t> contexts_;
    std::unordered_map<std::string, std::size_t> series_;
    std::unordered_set<std::string> normalised_ids_;  // of the wanted cases
    std::unordered_map<std::string, bool> respelled_;
    std::string key_;
};

std::optional<HistoryKey> history_key_in(const Path& folder) {
    std::exception_ptr unreadable;
    for (const auto& name : list_directory(folder)) {
        try {
            const Strings header = parse_header(first_lines(folder / name)[0], folder / name);
            if (HistoryKey named{header[2], header[3], header[4]}; folder_of(named) == folder)
                return named;
        } catch (const DamagedFile&) {
            // The next file has the same key.
        } catch (const SystemError&) {
            unreadable = std::current_exception();
        }
    }
    if (unreadable) std::rethrow_exception(unreadable);
    return std::nullopt;
}

// `first_context` is how many contexts the file has before these.
void write_figures(const History& one_run, std::size_t first_context, const Sink& sink) {
    for (const Pairs& context : one_run.contexts) {
        Strings cells{"c"};
        for (const auto& [name, value] : context) cells.insert(cells.end(), {name, value});
        sink(line_of(cells));
    }
    for (const Series& series : one_run.series) {
        const SeriesKey& key = series.key;
        const Point& point = series.points.at(0);
        std::string definitions = key.definition;
        for (const auto& former : series.former_definitions) definitions += ' ' + former;
        sink(line_of({series.is_watched ? "w" : "u", key.case_id, key.metric, key.unit, key.source,
                      key.hardware, definitions, std::string(name_of(series.better)),
                      std::to_string(first_context + point.context),
                      std::string(name_of(point.finding)), fmt::format("{}", point.value)}));
    }
}

}  // namespace

std::map<std::string, StoredRun> list_stored_runs(const HistoryKey& key) {
    const Path folder = folder_of(key);
    const Strings names = list_directory(folder);
    std::map<std::string, StoredRun> runs;
    for (const std::string& name : names) {
        if (!name.ends_with(entry_suffix)) continue;
        const std::string run = Path(name).stem();
        std::error_code removed;
        const auto modified = std::filesystem::last_write_time(folder / name, removed);
        runs[run] = {std::to_string(modified.time_since_epoch().count()),
                     std::ranges::binary_search(names, run + std::string(acceptance_suffix))};
    }
    return runs;
}

Path history_index_file(const HistoryKey& key) {
    return folder_of(key) / "index";
}

void add_to_history(const History& one_run) {
    add_to_history(one_run.lineage, one_run.runs.at(0), 1, [&](std::size_t) { return one_run; });
}

void add_to_history(const HistoryKey& key, const PastRun& run, std::size_t parts,
                    const std::function<History(std::size_t)>& make_part) {
    make_directories(folder_of(key));
    replace_file_with(folder_of(key) / run.id += entry_suffix, [&](const Sink& sink) {
        sink(line_of({std::string(magic), std::to_string(history_format), key.project, key.workflow,
                      key.branch, fmt::format("{}", run.created),
                      run.is_complete ? "complete" : "partial"}));
        std::size_t contexts = 0;
        for (std::size_t i = 0; i < parts; ++i) {
            const History part = make_part(i);
            write_figures(part, contexts, sink);
            contexts += part.contexts.size();
        }
    });
}

bool has_older_files(const HistoryKey& key) {
    const Path folder = folder_of(key);
    const Strings names = list_directory(folder);
    const auto first =
        std::ranges::find_if(names, [](const auto& name) { return name.ends_with(entry_suffix); });
    if (first == names.end()) return false;
    try {
        return cells_of(first_lines(folder / *first)[0]).size() <= cells_in_older_header;
    } catch (const SystemError&) {
        return true;  // an unreadable file may be an older one
    }
}

bool accept_in_history(const HistoryKey& key, const std::string& run) {
    if (!path_exists(folder_of(key) / run += entry_suffix)) return false;
    static_cast<void>(write_once(folder_of(key) / run += acceptance_suffix,
                                 fmt::format("daisyflow-acceptance\t{}\n", history_format)));
    return true;
}

History read_history(const HistoryKey& key, const HistoryFilter& filter, Strings& warnings) {
    const Path folder = folder_of(key);
    const Strings names = list_directory(folder);
    Strings runs;
    std::size_t bytes = 0;
    for (const std::string& name : Strings(names.rbegin(), names.rend())) {
        if (bytes >= filter.most_bytes && runs.size() >= fewest_runs) break;
        const std::string run = Path(name).stem();
        if (!name.ends_with(entry_suffix) || run == filter.without ||
            filter.skipped.contains(run) || (!filter.before.empty() && run >= filter.before))
            continue;
        runs.push_back(run);
        std::error_code unreadable;
        const auto size = std::filesystem::file_size(folder / name, unreadable);
        bytes += unreadable ? 0 : size;
    }
    HistoryReader reader(key, filter);
    std::ranges::reverse(runs);
    for (const std::string& run : runs) {
        const Path file = folder / (run + std::string(entry_suffix));
        try {
            const bool is_accepted =
                std::ranges::binary_search(names, run + std::string(acceptance_suffix));
            repeat_while_stale([&] { reader.add_run(file, is_accepted); });
        } catch (const DamagedFile&) {
            add_new(warnings, file.string() +
                                  " is damaged, and was left out of the history; "
                                  "restore it or remove it");
        } catch (const SystemError& error) {
            add_new(warnings, fmt::format("{}; it was left out of the history", error.what()));
        }
    }
    return std::move(reader).finish();
}

std::vector<RecordedCommit> read_commits(const HistoryKey& key) {
    const Path folder = folder_of(key);
    std::vector<RecordedCommit> commits;
    std::unordered_set<std::string> seen;
    for (const auto& name : list_directory(folder)) {
        if (!name.ends_with(entry_suffix)) continue;
        try {
            const auto lines = first_lines(folder / name);
            const auto created = number_in<double>(parse_header(lines[0], folder / name)[5]);
            const Strings cells = cells_of(lines[1]);
            for (std::size_t i = 2; cells[0] == "c" && i < cells.size(); i += 2) {
                if (cells[i - 1] == "commit" && seen.insert(cells[i]).second)
                    commits.push_back({cells[i], created});
            }
        } catch (const std::exception&) {
            // read_history() names the file when the run is judged.
        }
    }
    return commits;
}

std::vector<HistoryKey> list_history_keys(const std::string& workflow) {
    const Path root = home_directory() / "history";
    std::vector<HistoryKey> keys;
    for (const auto& name :
         workflow.empty() ? list_directory(root) : Strings{digest_of(workflow)}) {
        for (const auto& project : list_directory(root / name)) {
            for (const auto& branch : list_directory(root / name / project)) {
                if (auto key = history_key_in(root / name / project / branch))
                    keys.push_back(std::move(*key));
            }
        }
    }
    std::ranges::sort(keys, {},
                      [](const HistoryKey& one) { return std::tie(one.project, one.branch); });
    return keys;
}

}  // namespace daisyflow
