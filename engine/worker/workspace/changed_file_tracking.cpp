#include "worker/workspace/changed_file_tracking.h"

#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <deque>
#include <set>

#include "base/shared_file_system.h"
#include "store/workspace/file_listing.h"

namespace daisyflow {
namespace {

// Up to this number, checking every file is quicker than setting up inotify.
constexpr std::size_t few_files = 200;

// IN_MODIFY is left out, because it would slow down each write of the timed program.
constexpr std::uint32_t events = IN_CREATE | IN_DELETE | IN_MOVE | IN_CLOSE_WRITE | IN_ATTRIB |
                                 IN_DELETE_SELF | IN_MOVE_SELF | IN_ONLYDIR;

// Takes the entry and all below it out of `stamps`.
FileStamps extract_below(FileStamps& stamps, const std::string& name) {
    if (name.empty()) return std::exchange(stamps, {});
    FileStamps part;
    part.insert(stamps.extract(name));
    const std::string inside = name + "/";
    for (auto entry = stamps.lower_bound(inside);
         entry != stamps.end() && entry->first.starts_with(inside);)
        part.insert(stamps.extract(entry++));
    return part;
}

}  // namespace

FileStamps stamps_below(const Path& root, const std::string& name, std::size_t most) {
    FileStamps stamps;
    for (std::deque<std::string> waiting{name}; !waiting.empty(); waiting.pop_front()) {
        const std::string next = waiting.front();
        const Path path = next.empty() ? root : root / next;
        struct stat status {};
        const auto look = [&] { return (next.empty() ? ::stat : ::lstat)(path.c_str(), &status); };
        if (is_removed_name(path.filename().native()) || call_afresh(path, look) != 0) continue;
        if (!S_ISDIR(status.st_mode)) {
            stamps[next] = {status.st_ino, status.st_mode, status.st_size,
                            to_nanoseconds(status.st_mtim), to_nanoseconds(status.st_ctim)};
            continue;
        }
        if (!next.empty()) stamps[next] = {status.st_ino, status.st_mode};
        const std::size_t taken = std::min(most, stamps.size() + waiting.size());
        for (const Path& entry : entries_of(path, most - taken))
            waiting.push_back(join_relative(next, entry.filename()));
    }
    return stamps;
}

Strings differences(const FileStamps& before, const FileStamps& after) {
    Strings names;
    for (const auto& [name, stamp] : after) {
        const auto old = before.find(name);
        if (old == before.end() || old->second != stamp) names.push_back(name);
    }
    for (const auto& [name, stamp] : before) {
        if (!after.contains(name)) names.push_back(name);
    }
    return names;
}

FolderChanges::FolderChanges(Path root, bool has_remote_writers)
    : root_(std::move(root)), stamps_(stamps_below(root_)) {
    if (has_remote_writers || stamps_.size() <= few_files) return;
    inotify_ = Descriptor(::inotify_init1(IN_NONBLOCK | IN_CLOEXEC));
    watch_folder("");
    watch(stamps_);
}

Strings FolderChanges::take() {
    std::set<std::string> changed;
    for (const auto& name : names_to_look_at()) {
        FileStamps now = stamps_below(root_, name);
        for (auto& path : differences(extract_below(stamps_, name), now))
            changed.insert(std::move(path));
        if (name.empty()) watch_folder("");
        watch(now);
        stamps_.merge(now);
    }
    return {changed.begin(), changed.end()};
}

void FolderChanges::watch(const FileStamps& stamps) {
    for (const auto& [name, stamp] : stamps) {
        if (S_ISDIR(stamp.mode)) watch_folder(name);
    }
}

void FolderChanges::watch_folder(const std::string& name) {
    if (!inotify_.is_open()) return;
    const int number = ::inotify_add_watch(inotify_.get(), (root_ / name).c_str(), events);
    if (number >= 0) {
        folders_[number] = name;
    } else {
        inotify_ = Descriptor();  // for example, the user's limit of watches is reached
    }
}

// The empty name stands for the whole folder.
Strings FolderChanges::names_to_look_at() {
    if (!inotify_.is_open()) return {""};
    std::set<std::string> names;
    std::array<char, 1U << 14U> buffer{};
    for (ssize_t got = 0; (got = ::read(inotify_.get(), buffer.data(), buffer.size())) > 0;) {
        for (std::size_t at = 0; at < static_cast<std::size_t>(got);) {
            inotify_event event{};
            std::memcpy(&event, &buffer.at(at), sizeof event);
            at += sizeof event;
            const auto folder = folders_.find(event.wd);
            if ((event.mask & IN_Q_OVERFLOW) != 0) names.insert("");
            if (folder != folders_.end())
                names.insert(join_relative(folder->second, event.len > 0 ? &buffer.at(at) : ""));
            if ((event.mask & IN_IGNORED) != 0) folders_.erase(event.wd);
            at += event.len;
        }
    }
    return names.contains("") ? Strings{""} : Strings(names.begin(), names.end());
}

}  // namespace daisyflow
