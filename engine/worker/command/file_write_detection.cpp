#include "worker/command/file_write_detection.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/inotify.h>
#include <sys/stat.h>

#include <algorithm>

#include "base/time.h"
#include "process/signals.h"

namespace daisyflow {
namespace {

std::optional<FileTimes> times_at(int folder, const char* name, int flags) {
    struct statx status {};
    if (::statx(folder, name, flags, STATX_BASIC_STATS | STATX_BTIME, &status) != 0)
        return std::nullopt;
    const auto time = [](statx_timestamp at) { return FileTimes::Time(at.tv_sec, at.tv_nsec); };
    return FileTimes{.is_regular = S_ISREG(status.stx_mode),
                     .inode = status.stx_ino,
                     .created = (status.stx_mask & STATX_BTIME) != 0 ? time(status.stx_btime)
                                                                     : FileTimes::Time(),
                     .accessed = time(status.stx_atime),
                     .modified = time(status.stx_mtime),
                     .status_changed = time(status.stx_ctime)};
}

// If the user's inotify limit is reached, the returned watch never reports an event.
Descriptor watch_for(std::uint32_t events, const Path& file) {
    Descriptor watch(::inotify_init1(IN_CLOEXEC));
    if (watch.is_open()) ::inotify_add_watch(watch.get(), file.c_str(), events | IN_ONESHOT);
    return watch;
}

bool has_event(const Descriptor& watch) {
    pollfd wanted{.fd = watch.get(), .events = POLLIN};
    return ::poll(&wanted, 1, 0) > 0;
}

bool is_replaced(const FileTimes& before, const FileTimes& after) {
    return before.inode != after.inode || before.created != after.created;
}

// A write within the same tick of the file system's clock would leave the time as it is.
void wait_for_next_tick(FileTimes::Time modified) {
    const double tick = modified.second == 0 ? 1.02 : 0.02;
    const double written = static_cast<double>(modified.first) + 1e-9 * modified.second;
    sleep_unless_stopped(std::clamp(written + tick - wall_time(), 0.0, tick));
}

}  // namespace

std::optional<FileTimes> times_of(const Path& file) {
    return times_at(AT_FDCWD, file.c_str(), 0);
}

std::optional<FileTimes> times_of(const Descriptor& file) {
    return times_at(file.get(), "", AT_EMPTY_PATH);
}

bool times_show_write(const FileTimes& before, const FileTimes& after) {
    const bool is_touched = after.accessed == after.modified && after.accessed != before.accessed;
    return is_replaced(before, after) || (after.modified != before.modified &&
                                          after.modified == after.status_changed && !is_touched);
}

WriteWatch::WriteWatch(const Path& file)
    : before_(times_of(file).value_or(FileTimes{})),
      writes_(watch_for(IN_MODIFY | IN_DELETE_SELF, file)),
      touches_(watch_for(IN_ATTRIB, file)) {
    wait_for_next_tick(before_.modified);
}

bool WriteWatch::was_written(const FileTimes& now) const {
    return has_event(writes_) || is_replaced(before_, now) ||
           (!has_event(touches_) && times_show_write(before_, now));
}

}  // namespace daisyflow
