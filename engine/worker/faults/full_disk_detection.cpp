#include "worker/faults/full_disk_detection.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "base/text.h"

namespace daisyflow {
namespace {

// A quota shows only in a write.
bool refuses_writes(const Path& folder) {
    const std::string block(64U << 10U, 'x');
    const Path probe = folder / (".daisyflow-" + random_hex(8));
    const Descriptor file(::open(probe.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
    const bool has_failed =
        !file.is_open() || ::write(file.get(), block.data(), block.size()) < 0 ||
        ::write(file.get(), block.data(), block.size()) < 0 || ::fdatasync(file.get()) != 0;
    const bool is_out_of_space = has_failed && (errno == ENOSPC || errno == EDQUOT);
    ::unlink(probe.c_str());
    return is_out_of_space;
}

bool has_less_than(const Path& folder, std::uintmax_t bytes) {
    struct statvfs disk {};
    return ::statvfs(folder.c_str(), &disk) == 0 && disk.f_blocks > 0 &&
           (disk.f_flag & ST_RDONLY) == 0 && disk.f_bavail * disk.f_frsize < bytes;
}

}  // namespace

void mark_lost_if_disk_full(Result& result, const TaskContext& task) {
    if (result.status != Status::failed) return;
    const bool log_says_full = result.tail.find("No space left on device") != std::string::npos ||
                               result.tail.find("Disk quota exceeded") != std::string::npos;
    // A program that could not write may have removed its own partial file.
    const auto is_full = [&](const Path& folder) {
        return has_less_than(folder, log_says_full ? 256U << 20U : 64U << 10U) ||
               (log_says_full && refuses_writes(folder));
    };
    const std::array<Path, 3> folders{task.directory.root(), task.plan.scratch,
                                      task.plan.workspace};
    const auto* const full = std::ranges::find_if(folders, is_full);
    if (full == folders.end()) return;
    result.status = Status::lost;
    result.reason = fmt::format(
        "the disk or the quota of {} is full, and {}; make room, then run `daisyflow resume {}`",
        full->string(), result.reason, task.plan.run);
    result.metrics.clear();
    result.parts.clear();
    if (!refuses_writes(task.directory.root())) return;
    // Free some space, or this result could not be recorded.
    if (!result.directory.empty()) remove_tree(result.directory);
    if (!result.output.empty())
        remove_tree(task.directory.root() / std::exchange(result.output, ""));
    result.warnings.emplace_back(
        "what it had written was removed, to make room for the run's records");
}

}  // namespace daisyflow
