#include "worker/full_disk.h"

#include <fmt/core.h>
#include <sys/statvfs.h>

namespace daisyflow {
namespace {

// A program that could not write may have removed its own partial file, so where it has said that
// the disk is full, a disk that is nearly full will do.
bool is_full(const Path& folder, bool has_said_so) {
    constexpr std::uintmax_t little = 64U << 10U;
    struct statvfs disk {};
    if (::statvfs(folder.c_str(), &disk) != 0 || disk.f_blocks == 0 ||
        (disk.f_flag & ST_RDONLY) != 0)
        return false;
    return disk.f_bavail * disk.f_frsize < little || (disk.f_files > 0 && disk.f_favail == 0) ||
           (has_said_so && disk.f_bavail < disk.f_blocks / 2);
}

}  // namespace

void blame_full_disk(Result& result, const TaskContext& task) {
    if (result.status != Status::failed) return;
    const auto says = [&](std::string_view words) {
        return result.tail.find(words) != std::string::npos;
    };
    std::string cause = says("Disk quota exceeded") ? "your disk quota is used up" : "";
    for (const Path& folder :
         {task.directory.root(), Path(task.plan.scratch), Path(task.plan.workspace)}) {
        if (cause.empty() && is_full(folder, says("No space left on device")))
            cause = fmt::format("the disk of {} is full", folder.string());
    }
    if (cause.empty()) return;
    result.status = Status::lost;
    result.reason = fmt::format("{}, and {}; make room, then run `daisyflow resume {}`", cause,
                                result.reason, task.plan.run);
    result.metrics.clear();
    result.parts.clear();
    if (!result.directory.empty()) remove_tree(result.directory);
    if (!result.output.empty())
        remove_tree(task.directory.root() / std::exchange(result.output, ""));
}

}  // namespace daisyflow
