#include "worker/command/cached_file_search.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <ctime>
#include <deque>
#include <map>
#include <set>

#include "base/time.h"
#include "process/process_table.h"
#include "process/signals.h"
#include "store/workspace/file_listing.h"

namespace daisyflow {
namespace {

namespace fs = std::filesystem;

// These caches speed a program up without replacing the work that is measured.
bool is_cache(const Path& path) {
    static const Strings folders{"__pycache__", ".cache", ".git",   ".hg",
                                 ".julia",      ".nv",    ".triton"};
    static const Strings endings{".pyc", ".nbi", ".nbc"};
    return contains(folders, path.filename()) || contains(endings, path.extension());
}

// A file that is still open is not a result, but the log of a server or of daisyflow's client.
std::set<Path> open_files() {
    std::set<Path> files;
    for (const ProcessEntry& process : list_processes()) {
        std::error_code is_closed;
        for (const Path& link : entries_of(fmt::format("/proc/{}/fd", process.pid)))
            files.insert(fs::read_symlink(link, is_closed));
    }
    return files;
}

double seconds_of(const statx_timestamp& time) {
    return static_cast<double>(time.tv_sec) + 1e-9 * time.tv_nsec;
}

class Scan {
public:
    explicit Scan(const FileSearch& search) : search_(search) {
        std::error_code error;
        for (const Path& folder : search.folders) enter(fs::canonical(folder, error));
        seen_.insert(fs::canonical(search.skipped, error));
        // The search is breadth-first, because results tend to be near the top.
        for (; !waiting_.empty() && has_budget(); waiting_.pop_front()) {
            for (const Path& path : entries_of(waiting_.front(), most_files)) {
                if (has_budget()) examine(path);
            }
        }
    }

    std::multimap<double, Path> unchanged;  // by the time of their last change
    std::size_t made_later = 0;

private:
    static constexpr std::size_t most_files = 50'000;

    void enter(const Path& folder) {
        if (seen_.insert(folder).second) waiting_.push_back(folder);
    }

    [[nodiscard]] bool has_budget() const { return examined_ < most_files && steady_time() < end_; }

    // This uses ctime, because tar and cp can set mtime to an earlier time.
    void examine(const Path& path) {
        ++examined_;
        struct statx status {};
        if (is_cache(path) || ::statx(AT_FDCWD, path.c_str(), AT_SYMLINK_NOFOLLOW,
                                      STATX_TYPE | STATX_CTIME | STATX_BTIME, &status) != 0)
            return;
        const double changed = seconds_of(status.stx_ctime);
        const bool knows_birth = (status.stx_mask & STATX_BTIME) != 0;
        const double made = knows_birth ? seconds_of(status.stx_btime) : changed;
        const Period& first = search_.first;
        if (S_ISDIR(status.stx_mode)) {
            enter(path);
            std::error_code error;
            if (changed < first.start || !fs::is_empty(path, error)) return;
        }
        // Some file systems, such as Lustre, keep whole seconds.
        const double latest = status.stx_ctime.tv_nsec == 0 ? changed + 1 : changed;
        if (made > search_.later_starts.start) {
            ++made_later;
        } else if (changed >= first.start && changed <= first.end &&
                   latest < search_.later_starts.end) {
            unchanged.emplace(changed, path);
        }
    }

    const FileSearch& search_;
    std::deque<Path> waiting_;
    std::set<Path> seen_;
    std::size_t examined_ = 0;
    double end_ = steady_time() + 2;
};

}  // namespace

std::optional<WrittenFile> find_file_not_rewritten(const FileSearch& search) {
    Scan scan(search);
    if (scan.unchanged.empty()) return std::nullopt;
    const std::set<Path> open = open_files();
    std::erase_if(scan.unchanged, [&](const auto& file) { return open.contains(file.second); });
    const std::size_t logs = scan.made_later / search.later_runs;
    if (scan.unchanged.size() <= logs) return std::nullopt;
    const Period& first = search.first;
    const double early = first.start + std::max(0.02, (first.end - first.start) / 10);
    const auto late = std::distance(scan.unchanged.lower_bound(early), scan.unchanged.end());
    return WrittenFile{scan.unchanged.rbegin()->second, static_cast<std::size_t>(late) <= logs};
}

double file_clock() {
    timespec now{};
    ::clock_gettime(CLOCK_REALTIME_COARSE, &now);
    return static_cast<double>(now.tv_sec) + 1e-9 * static_cast<double>(now.tv_nsec);
}

void await_file_clock() {
    // The limit applies if the clock is set back during the wait.
    constexpr int most_waits = 50;
    const double now = wall_time();
    for (int waits = 0; waits < most_waits && file_clock() <= now; ++waits)
        sleep_unless_stopped(0.001);
}

}  // namespace daisyflow
