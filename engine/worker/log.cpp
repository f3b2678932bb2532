#include "worker/log.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "worker/secrets.h"

namespace daisyflow {
namespace {

constexpr std::size_t part_bytes = 1U << 20U;

}  // namespace

void Log::append(std::string_view bytes) {
    if (total_ < part_bytes) unwritten_ += bytes.substr(0, part_bytes - total_);
    total_ += bytes.size();
    if (recent_.size() > 4 * part_bytes) recent_.erase(0, recent_.size() - part_bytes);
    recent_ += bytes;
}

void Log::flush() {
    write(unwritten_);
    unwritten_.clear();
}

void Log::close() {
    flush();
    if (total_ <= part_bytes) return;
    const std::size_t kept = std::min(total_ - part_bytes, part_bytes);
    if (const std::size_t dropped = total_ - part_bytes - kept; dropped > 0) {
        write(fmt::format("\n[daisyflow left out {} bytes here]\n", dropped));
    }
    write(std::string_view(recent_).substr(recent_.size() - kept));
}

std::string Log::tail(const Environment& secrets) const {
    return last_lines(without_secrets(recent_, secrets));
}

void Log::write(std::string_view bytes) {
    if (bytes.empty() || !trouble_.empty()) return;
    try {
        if (!file_.is_open()) file_ = open_for_append(path_);
        file_.write_all(bytes, path_);
    } catch (const SystemError& error) {
        trouble_ = error.what();
    }
}

}  // namespace daisyflow
