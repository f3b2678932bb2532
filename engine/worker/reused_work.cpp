#include "worker/reused_work.h"

#include <fmt/core.h>

#include <map>

#include "analysis/statistics.h"
#include "base/text.h"
#include "base/time.h"
#include "base/units.h"

namespace daisyflow {
namespace {

// How much longer one run took than others.
struct Contrast {
    double factor;
    double seconds;

    [[nodiscard]] bool holds(double slow, double quick) const {
        return slow >= factor * quick && slow >= quick + seconds;
    }
};

// With a file as evidence, and without, when a cold cache is as likely a cause.
constexpr Contrast suspicious{3, 0.05};
constexpr Contrast worth_a_note{5, 0.1};

// A warm-up is expected to be slow and to fill caches, and cases are expected to differ.
constexpr Contrast next_to_nothing{20, 0.1};

constexpr const char* remedy =
    "have the command write it to $DAISYFLOW_OUTPUT, or make it in 'setup' if it is an input";

// The last case of a benchmark that did its work.
struct EarlierCase {
    std::string id;
    std::string command;
    Period first;
    double seconds = 0;
    double seconds_without_work = 0;  // 0 unless its own repetitions found the work done
};

// Where cases work in the user's own folder, their files outlast the run. This file then has the
// start, end and seconds of the benchmark's last case that did its work; else the path is empty.
Path record_for(const Path& workspace, const Benchmark& benchmark, const TaskContext& task) {
    if (workspace != task.plan.workspace) return {};
    return task.directory.root().parent_path().parent_path() / "last-work" /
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
        // A full disk is to cost a later run its note, and not this one its figures.
    }
}

}  // namespace

void ReusedWork::add(const Script& script, Period period, double seconds) {
    last_start_ = period.start;
    if (!directory_.empty()) {
        later_seconds_.push_back(seconds);
        return;
    }
    directory_ = scripts_.on_host(script.directory);
    workspace_ = scripts_.on_host(script.stage->workspace);
    first_ = period;
    first_seconds_ = seconds;
    if (seconds >= suspicious.seconds) await_file_clock();
}

std::optional<std::string> ReusedWork::file_left_alone(Period first, Period later_starts,
                                                       std::size_t later_runs) const {
    const Path runs = execution_.task().directory.root().parent_path();
    const auto file =
        find_file_left_alone({{directory_, workspace_}, runs, first, later_starts, later_runs});
    if (!file) return std::nullopt;
    return printable(std::filesystem::proximate(*file, directory_).string());
}

ReusedWork::Finding ReusedWork::within_case() const {
    if (later_seconds_.empty()) return {};
    const double later = median(later_seconds_);
    if (!suspicious.holds(first_seconds_, later)) return {};
    const bool is_warmup = scripts_.benchmark().warmup > 0;
    const char* first = is_warmup ? "the first warm-up" : "the first repetition";
    const auto file = file_left_alone(first_, {first_.end, last_start_}, later_seconds_.size());
    if (file && (!is_warmup || next_to_nothing.holds(first_seconds_, later))) {
        return {true, fmt::format("only {} counts: it wrote {}, and the later repetitions found "
                                  "their work done; {}",
                                  first, *file, remedy)};
    }
    if (!file && !worth_a_note.holds(first_seconds_, later)) return {};
    return {false, fmt::format(
                       "{} took {}{} and later runs only {}: they found warm caches, or their work "
                       "done",
                       first, format_quantity(first_seconds_, "s"),
                       file ? " and wrote " + *file + "," : "", format_quantity(later, "s"))};
}

bool ReusedWork::doubts_passes(double start) const {
    if (!later_seconds_.empty() || first_seconds_ < suspicious.seconds) return false;
    return suspicious.holds(first_seconds_, wall_time() - start) ||
           file_left_alone(first_, {first_.end, wall_time()}, 1);
}

std::string ReusedWork::across_cases(const Finding& own) const {
    // A worker runs one task.
    static std::map<std::string, EarlierCase> earlier_cases;
    const Benchmark& benchmark = scripts_.benchmark();
    const Path record = record_for(workspace_, benchmark, execution_.task());
    if (!record.empty() && !earlier_cases.contains(benchmark.name)) {
        if (const auto stored = read_record(record)) earlier_cases[benchmark.name] = *stored;
    }
    for (const auto& [name, earlier] : earlier_cases) {
        const bool is_same_command = earlier.command == benchmark.command;
        if (own.only_first_counts || (name != benchmark.name && !is_same_command)) continue;
        const bool is_certain = is_same_command && earlier.seconds_without_work > 0 &&
                                !suspicious.holds(first_seconds_, earlier.seconds_without_work);
        if (!next_to_nothing.holds(earlier.seconds, first_seconds_)) continue;
        // A file's time may be a tick of the clock behind.
        const double since = std::max(earlier.first.end, first_.start - 0.01);
        const auto file = file_left_alone(earlier.first, {since, last_start_}, 1);
        if (!file) continue;
        if (is_certain) {
            throw Verdict(Status::failed,
                          fmt::format("the command found its work done, so nothing was measured: "
                                      "{} had written {}; {}",
                                      earlier.id, *file, remedy));
        }
        return fmt::format(
            "the command may have found its work done: {} took far longer and wrote {}; if so, {}",
            earlier.id, *file, remedy);
    }
    if (first_seconds_ >= suspicious.seconds) {
        earlier_cases[benchmark.name] = {scripts_.one().id, benchmark.command, first_,
                                         first_seconds_,
                                         own.only_first_counts ? median(later_seconds_) : 0};
        if (!record.empty()) write_record(record, earlier_cases[benchmark.name]);
    }
    return "";
}

}  // namespace daisyflow
