#include "worker/workspace/external_symlink_writes.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "base/environment_variables.h"
#include "store/workspace/file_listing.h"

namespace daisyflow {
namespace {

// A link may lead to a whole scratch file system, so only its top levels are checked.
constexpr std::size_t most_files = 2000;
constexpr std::size_t most_links = 20;

constexpr const char* notes_name = "outside-writes";

std::string text_of(const FileStamp& stamp) {
    return fmt::format("{} {}", stamp.size, stamp.modified);
}

}  // namespace

ExternalSymlinks::ExternalSymlinks(const Plan& plan, Path root, const Strings& links)
    : root_(std::move(root)) {
    for (const auto& link : links) {
        std::error_code error;
        const Path target = std::filesystem::weakly_canonical(root_ / link, error);
        // A target that contains the scratch folder is skipped, because daisyflow writes there.
        if (links_.size() < most_links && !error &&
            (::access(target.c_str(), W_OK) == 0 || !path_exists(target)) &&
            !is_within(std::filesystem::weakly_canonical(plan.scratch, error), target))
            links_.push_back(link);
    }
    before_ = current_stamps();
}

FileStamps ExternalSymlinks::current_stamps() const {
    FileStamps all;
    for (const auto& link : links_) {
        for (const auto& [name, stamp] : stamps_below(root_ / link, "", most_files)) {
            if (S_ISREG(stamp.mode)) all[name.empty() ? Path(link) : Path(link) / name] = stamp;
        }
    }
    return all;
}

FileStamps ExternalSymlinks::written() const {
    FileStamps now = current_stamps();
    std::erase_if(now, [&](const auto& entry) {
        const auto old = before_.find(entry.first);
        return old != before_.end() && text_of(old->second) == text_of(entry.second);
    });
    return now;
}

void note_outside_writes(const Path& build_directory, const FileStamps& written) {
    Environment notes;
    for (const auto& [name, stamp] : written) {
        if (!contains(name, '=')) notes[name] = text_of(stamp);
    }
    if (!notes.empty()) replace_file(build_directory / notes_name, pack_environment(notes));
}

bool has_other_build_written_outside(const Plan& plan, std::size_t index) {
    return std::ranges::any_of(list_directory(plan.scratch), [&](const std::string& name) {
        return !name.starts_with(fmt::format("build-{}-", index)) &&
               path_exists(Path(plan.scratch) / name / notes_name);
    });
}

std::string overwritten_since_build(const Path& build_directory, const Path& workspace) {
    const std::string notes = read_if_present(build_directory / notes_name).value_or("");
    for (const auto& [name, stamp] : unpack_environment(notes)) {
        if (text_of(stamps_below(workspace / name)[""]) != stamp) return name;
    }
    return "";
}

}  // namespace daisyflow
