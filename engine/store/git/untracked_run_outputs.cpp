#include "store/git/untracked_run_outputs.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <map>
#include <set>

#include "base/error.h"
#include "base/regex_and_glob.h"
#include "base/text.h"
#include "process/process_table.h"
#include "store/workspace/file_listing.h"

namespace daisyflow {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view mark_prefix = "task-";
constexpr std::string_view any_time = "any";  // of a file that is still being written

// The file's ctime in nanoseconds, or 0 if there is no such file.
std::int64_t time_of_change(const Path& file) {
    struct stat status {};
    // Unlike the time of modification, this one is not carried along by `cp -p` or `tar`.
    return ::lstat(file.c_str(), &status) == 0 ? to_nanoseconds(status.st_ctim) : 0;
}

// The files that this process or another of its pipeline has open for writing. A `tee` may open its
// file only after submission, and the worker, which then finds the file, is not in that pipeline.
std::set<Path> files_being_written() {
    std::set<Path> files;
    for (const ProcessEntry& process : list_processes()) {
        const Path folder = Path("/proc") / std::to_string(process.pid);
        std::string name;
        std::ifstream(folder / "comm") >> name;
        if (process.group != ::getpgrp() && name != "tee") continue;
        for (const Path& link : entries_of(folder / "fd")) {
            std::error_code closed;
            const fs::perms permissions = fs::symlink_status(link, closed).permissions();
            if ((permissions & fs::perms::owner_write) != fs::perms::none)
                files.insert(fs::read_symlink(link, closed));
        }
    }
    return files;
}

// All formats but JUnit have a run's id near their start, and so has the progress of `submit`.
bool is_report(const Path& file) {
    static const Strings endings{".json", ".xml", ".html", ".md",  ".csv",
                                 ".txt",  ".log", ".out",  ".err", ""};
    static const Pattern sign(R"(\b\d{8}-\d{6}-[0-9a-f]{4}\b|^<testsuites )");
    constexpr std::size_t start_bytes = 1U << 15U;
    std::error_code error;
    return contains(endings, file.extension().string()) && fs::is_regular_file(file, error) &&
           ::access(file.c_str(), R_OK) == 0 && ::access(file.c_str(), X_OK) != 0 &&
           sign.found_in(read_if_present(file, 0, start_bytes).value_or(""));
}

void remember(const Path& file, std::string_view content) {
    try {
        make_directories(file.parent_path());
        replace_file(file, content);
    } catch (const SystemError&) {
        // This should not fail the run. A later run will be dirty, and will name the files.
    }
}

struct TaskTime {
    Path mark;
    std::int64_t start = 0;
    std::int64_t end = 0;
    bool is_over = false;
};

std::vector<TaskTime> read_task_times(const Path& folder) {
    std::vector<TaskTime> times;
    for (const auto& name : list_directory(folder)) {
        if (!name.starts_with(mark_prefix)) continue;
        const Strings lines = split(read_if_present(folder / name).value_or(""), "\n");
        const std::int64_t start = time_of_change(folder / name);
        if (lines.size() != 2 || start == 0) continue;
        const RunDirectory run(lines[0]);
        const bool is_over = !run.has_plan() || run.is_finished();
        const bool is_running = !is_over && liveness_of(lines[1]) == Liveness::alive;
        const Path records = run.records() / (name.substr(mark_prefix.size()) + ".jsonl");
        times.push_back(
            {folder / name, start,
             is_running ? std::numeric_limits<std::int64_t>::max() : time_of_change(records),
             is_over});
    }
    return times;
}

}  // namespace

CheckoutOutputs::CheckoutOutputs(Path workspace, Path home, Path scratches)
    : workspace_(std::move(workspace)),
      home_(std::move(home)),
      scratches_(std::move(scratches)),
      folder_(home_ / "outputs" / digest_of(workspace_.string())) {}

Strings CheckoutOutputs::own_folders() const {
    Strings names;
    for (const Path& folder :
         {home_, home_ / "runs", home_ / "history", folder_.parent_path(), scratches_}) {
        std::error_code error;
        const Path real = fs::weakly_canonical(folder, error);
        if (!error && is_within(real, workspace_) && !is_within(workspace_, real))
            names.push_back(real.lexically_relative(workspace_));
    }
    return names;
}

void CheckoutOutputs::mark_task(const RunDirectory& run, const std::string& attempt) const {
    remember(folder_ / (std::string(mark_prefix) + attempt),
             run.root().string() + '\n' + identity_of(::getpid()) + '\n');
}

void CheckoutOutputs::remove_from(Strings& untracked) const {
    // Read the marks before the list, since a mark is removed only once the list has its files.
    const std::vector<TaskTime> tasks = read_task_times(folder_);
    const std::string stored = read_if_present(folder_ / "files").value_or("");
    const Strings cells = split(stored, {"\0", 1});
    std::map<std::string, std::string> known;
    for (std::size_t i = 1; i < cells.size(); i += 2) known[cells[i - 1]] = cells[i];
    const std::set<Path> written = untracked.empty() ? std::set<Path>() : files_being_written();

    std::string outputs;
    std::erase_if(untracked, [&](const std::string& name) {
        const Path file = workspace_ / name;
        const std::int64_t changed = time_of_change(file);
        const auto has_written_it = [&](const TaskTime& task) {
            return task.start <= changed && changed <= task.end;
        };
        const bool is_stream = written.contains(file) || known[name] == any_time;
        const std::string time = is_stream ? std::string(any_time) : std::to_string(changed);
        if (!is_stream && known[name] != time && std::ranges::none_of(tasks, has_written_it))
            return is_report(file);
        outputs += name + '\0' + time + '\0';
        return true;
    });
    if (outputs != stored) remember(folder_ / "files", outputs);
    for (const TaskTime& task : tasks) {
        if (task.is_over) remove_tree(task.mark);
    }
}

}  // namespace daisyflow
