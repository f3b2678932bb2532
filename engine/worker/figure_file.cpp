#include "worker/figure_file.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "base/signals.h"
#include "base/text.h"
#include "base/time.h"
#include "base/units.h"
#include "metrics/output.h"

namespace daisyflow {
namespace {

// Changes whenever the file is written or replaced; empty if there is none.
std::string stamp_of(const Path& file) {
    struct stat status {};
    if (::stat(file.c_str(), &status) != 0) return "";
    return fmt::format("{} {} {}.{:09}", status.st_ino, status.st_size, status.st_mtim.tv_sec,
                       status.st_mtim.tv_nsec);
}

// A write within the same tick of the file system's clock would leave the stamp as it is.
void outwait_clock_tick(const std::string& stamp) {
    const double tick = stamp.ends_with(".000000000") ? 1.02 : 0.02;
    const double written = parse_number(split(stamp, " ").back()).value_or(0);
    sleep_unless_stopped(std::clamp(written + tick - wall_time(), 0.0, tick));
}

// A file that cannot be read is the case's failure, not the task's.
std::optional<std::string> content_of(const Path& file) {
    try {
        return read_if_present(file, 0, Transcript::most_bytes + 1);
    } catch (const SystemError& error) {
        throw BadOutput(error.what());
    }
}

// A claim reads "process expiry".
bool is_abandoned(const std::string& claim) {
    const Strings fields = split(claim, " ");
    return fields.size() != 2 || parse_number(fields[1]).value_or(0) < wall_time() ||
           liveness_of(fields[0]) == Liveness::ended;
}

}  // namespace

FigureFile::FigureFile(Path file, bool is_own, Execution& execution) : file_(std::move(file)) {
    if (!is_own) claim(execution);
    // Opening the file makes NFS fetch its true times.
    const auto content = content_of(file_);
    stamp_ = stamp_of(file_);
    if (!content || stamp_.empty()) return;
    old_size_ = content->size();
    old_digest_ = digest_of(*content);
    outwait_clock_tick(stamp_);
}

FigureFile::~FigureFile() {
    if (!claim_.empty()) remove_tree(claim_);
}

void FigureFile::claim(Execution& execution) {
    constexpr double slack = 60;
    const Path folder = execution.task().directory.root().parent_path().parent_path() / "claims";
    make_directories(folder);
    const Path claim = folder / digest_of(std::filesystem::weakly_canonical(file_).string());
    const auto ours = [&] {
        return fmt::format("{} {:.0f}", identity_of(::getpid()),
                           wall_time() + execution.time_left() + slack);
    };
    while (!write_once(claim, ours())) {
        if (stop_requested()) throw Interrupted();
        if (execution.time_left() < 0) {
            throw Verdict(
                Status::timeout,
                fmt::format("another run kept writing {}; write to $DAISYFLOW_OUTPUT instead",
                            file_.string()));
        }
        const auto theirs = read_if_present(claim);
        // Of several who find the same claim abandoned, only one may remove it.
        if (theirs && is_abandoned(*theirs) &&
            write_once(folder / ("broken-" + digest_of(*theirs)), "")) {
            remove_tree(claim);
        }
        sleep_unless_stopped(0.05);
    }
    claim_ = claim;
}

std::string FigureFile::fresh_content(bool start_matters) const {
    auto content = content_of(file_);
    if (!content) throw BadOutput(fmt::format("the command did not write {}", file_.string()));
    if (stamp_of(file_) == stamp_) {
        throw BadOutput(fmt::format(
            "{} is stale: it was there before, and the command did not write it", file_.string()));
    }
    if (content->size() > Transcript::most_bytes) {
        throw BadOutput(
            fmt::format("{} is larger than the {} MiB that figures are read from; write them "
                        "to a smaller file",
                        file_.string(), Transcript::most_bytes >> 20U));
    }
    const bool has_grown =
        old_size_ > 0 && content->size() > old_size_ &&
        digest_of(std::string_view(*content).substr(0, old_size_)) == old_digest_;
    if (has_grown && start_matters) {
        throw BadOutput(
            fmt::format("{} starts with what it held before, so its first match may be stale; use "
                        "'match: last', or write to $DAISYFLOW_OUTPUT",
                        file_.string()));
    }
    const bool has_new_lines =
        has_grown && ((*content)[old_size_ - 1] == '\n' || (*content)[old_size_] == '\n');
    return has_new_lines ? content->substr(old_size_) : std::move(*content);
}

}  // namespace daisyflow
