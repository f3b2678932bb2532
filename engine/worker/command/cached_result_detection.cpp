#include "worker/command/cached_result_detection.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/text.h"
#include "base/time.h"
#include "base/units.h"
#include "stats/sample_statistics.h"

namespace daisyflow {
namespace {

// A threshold for how much longer one run took than others. Both parts must be reached.
struct Slowdown {
    double factor;
    double seconds;

    [[nodiscard]] bool is_reached(double slow, double quick) const {
        return slow >= factor * quick && slow >= quick + seconds;
    }
};

// These lead to a note: the first if a cached file was found, the second even if none was.
constexpr Slowdown noticeable{1.5, 0.02};
constexpr Slowdown worth_a_note{5, 0.1};

// This leads to a search for a cached file after a pass or in a later case.
constexpr Slowdown suspicious{3, 0.05};

// With this, only the first repetition counts. Below it, the file may be just a download.
constexpr Slowdown decisive{10, 0.05};

// A warm-up is expected to be slow and to fill caches, and cases are expected to differ. So a
// figure is replaced or refused only if the later runs take about as long as starting a shell.
constexpr Slowdown far_longer{20, 0.1};
constexpr double idle_seconds = 0.015;

// The workspace of the previous case, if that was so short that the next need not wait for the
// file clock.
Path& workspace_of_quick_case() {
    static Path workspace;
    return workspace;
}

constexpr const char* cache_remedy =
    "have the command write it to $DAISYFLOW_OUTPUT, remove it in 'before_each', or make it in "
    "'setup' if it is an input";

// A benchmark's most recent case that did its work.
struct EarlierCase {
    std::string id;
    std::string command;
    Period first;
    double seconds = 0;
    double seconds_without_work = 0;  // 0 unless its own repetitions found the work done
};

// Files written in the user's own folder outlast the run, so the times of the EarlierCase are
// stored in this file for later runs. The path is empty for cases that work in a copy.
Path record_for(const Path& workspace, const Benchmark& benchmark, const TaskContext& task) {
    if (workspace != task.plan.workspace) return {};
    return task.home_folder() / "last-work" /
           digest_of(workspace.string() + '\n' + benchmark.name + '\n' + benchmark.command);
}

std::optional<EarlierCase> read_record(const Path& file) {
    const Strings words = split(read_if_present(file).value_or(""), " ");
    if (words.size() != 3) return std::nullopt;
    const auto number = [&](std::size_t index) { return parse_number(words[index]).value_or(0); };
    return EarlierCase{"an earlier run", "", {number(0), number(1)}, number(2)};
}

void write_record(const Path& file, const EarlierCase& one) {
    try {
        make_directories(file.parent_path());
        replace_file(file, fmt::format("{} {} {}", one.first.start, one.first.end, one.seconds));
    } catch (const SystemError&) {
        // A full disk must not fail this case. A later run only loses its note.
    }
}

}  // namespace

void CachedResultDetector::begin(const Script& script) {
    if (directory_.empty()) {
        directory_ = scripts_.on_host(script.directory);
        workspace_ = scripts_.on_host(script.prepared->workspace);
        // What a copy, a script or the last case has just written is not the first run's.
        const Benchmark& benchmark = scripts_.benchmark();
        if (workspace_ != workspace_of_quick_case() || !benchmark.setup.empty() ||
            !benchmark.before_each.empty() || !benchmark.skip_if.empty())
            await_file_clock();
        workspace_of_quick_case() = workspace_;
    }
    next_start_ = file_clock();
}

void CachedResultDetector::add(double seconds) {
    last_start_ = next_start_;
    if (seconds >= noticeable.seconds) workspace_of_quick_case().clear();
    if (first_.end > 0) {
        later_seconds_.push_back(seconds);
        return;
    }
    first_ = {next_start_, wall_time()};
    first_seconds_ = seconds;
    if (seconds >= noticeable.seconds) await_file_clock();
}

// A busy node delays some runs, so the quickest run shows whether there was work to do.
double CachedResultDetector::quickest_seconds() const {
    if (later_seconds_.empty()) return first_seconds_;
    return std::min(first_seconds_, std::ranges::min(later_seconds_));
}

std::optional<WrittenFile> CachedResultDetector::file_not_rewritten(Period first,
                                                                    Period later_starts,
                                                                    std::size_t later_runs) const {
    const Path runs = task_.directory.root().parent_path();
    auto file =
        find_file_not_rewritten({{directory_, workspace_}, runs, first, later_starts, later_runs});
    if (file) file->path = printable(std::filesystem::proximate(file->path, directory_).string());
    return file;
}

CachedResultDetector::ReuseCheck CachedResultDetector::within_case() const {
    if (later_seconds_.empty()) return {};
    const double later = median(later_seconds_);
    if (!noticeable.is_reached(first_seconds_, later)) return {};
    const bool is_warmup = scripts_.benchmark().warmup > 0;
    const char* first = is_warmup ? "the first warm-up" : "the first repetition";
    const auto file = file_not_rewritten(first_, {first_.end, last_start_}, later_seconds_.size());
    const bool did_all_work = is_warmup ? far_longer.is_reached(first_seconds_, later) &&
                                              quickest_seconds() < idle_seconds
                                        : decisive.is_reached(first_seconds_, later);
    if (file && !file->is_early && did_all_work) {
        return {true, fmt::format("only {} counts: it wrote {}, and the later repetitions found "
                                  "their work done; {}",
                                  first, file->path.string(), cache_remedy)};
    }
    if (!file && !worth_a_note.is_reached(first_seconds_, later)) return {};
    return {false, fmt::format(
                       "{} took {}{} and later runs only {}: they found warm caches, or their work "
                       "done",
                       first, format_quantity(first_seconds_, "s"),
                       file ? " and wrote " + file->path.string() + "," : "",
                       format_quantity(later, "s"))};
}

bool CachedResultDetector::needs_run_after_passes(double start) const {
    if (!later_seconds_.empty() || first_seconds_ < suspicious.seconds) return false;
    return suspicious.is_reached(first_seconds_, wall_time() - start) ||
           file_not_rewritten(first_, {first_.end, wall_time()}, 1);
}

std::string CachedResultDetector::across_cases(const ReuseCheck& own) const {
    // This can be static because a worker process runs only one task.
    static std::map<std::string, EarlierCase> earlier_cases;
    const Benchmark& benchmark = scripts_.benchmark();
    const Path record = record_for(workspace_, benchmark, task_);
    if (!record.empty() && !earlier_cases.contains(benchmark.name)) {
        if (const auto stored = read_record(record)) earlier_cases[benchmark.name] = *stored;
    }
    for (const auto& [name, earlier] : earlier_cases) {
        const bool is_same_command = earlier.command == benchmark.command;
        if (own.only_first_counts || (name != benchmark.name && !is_same_command)) continue;
        const bool is_like_its_repetitions =
            is_same_command && earlier.seconds_without_work > 0 &&
            !suspicious.is_reached(first_seconds_, earlier.seconds_without_work);
        const bool is_far_quicker = far_longer.is_reached(earlier.seconds, first_seconds_);
        if (!is_like_its_repetitions && !is_far_quicker) continue;
        // A file that this case wrote may have the same timestamp as the case's start.
        const double since = std::max(earlier.first.end, first_.start - 0.01);
        const auto file = file_not_rewritten(earlier.first, {since, last_start_}, 1);
        if (!file || file->is_early) continue;
        if (is_like_its_repetitions && is_far_quicker &&
            std::max(quickest_seconds(), earlier.seconds_without_work) < idle_seconds) {
            throw CaseStopped(
                Status::failed,
                fmt::format("the command found its work done, so nothing was measured: "
                            "{} had written {}; {}",
                            earlier.id, file->path.string(), cache_remedy));
        }
        return fmt::format(
            "the command may have found its work done: {} took far longer and wrote {}; if so, {}",
            earlier.id, file->path.string(), cache_remedy);
    }
    if (first_seconds_ >= suspicious.seconds) {
        earlier_cases[benchmark.name] = {scripts_.one().id, benchmark.command, first_,
                                         first_seconds_,
                                         own.only_first_counts ? quickest_seconds() : 0};
        if (!record.empty()) write_record(record, earlier_cases[benchmark.name]);
    }
    return "";
}

}  // namespace daisyflow
