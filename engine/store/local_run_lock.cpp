#include "store/local_run_lock.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>

#include "base/environment_variables.h"
#include "base/error.h"
#include "base/text.h"
#include "base/time.h"
#include "process/signals.h"

namespace daisyflow {
namespace {

// The file has two locked bytes. A run locks `next_in_line` while it waits for `turn`, so the run
// that has just released `turn` cannot take it back at once.
constexpr off_t next_in_line = 0;
constexpr off_t turn = 1;

constexpr double longest_turn = 10;  // seconds, but a case is never interrupted
constexpr double pause = 0.2;

struct flock range(short type, off_t byte) {
    return {.l_type = type, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1};
}

[[noreturn]] void refuse_file() {
    const std::string why = std::generic_category().message(errno);
    throw SystemError(fmt::format("cannot lock {}: {}; set {} to a file of yours on a local disk",
                                  local_lock_file().string(), why, lock_file_variable));
}

bool set_lock(const Descriptor& file, short type, off_t byte) {
    struct flock lock = range(type, byte);
    if (::fcntl(file.get(), F_OFD_SETLK, &lock) == 0) return true;
    if (errno != EAGAIN && errno != EACCES) refuse_file();
    return false;
}

}  // namespace

Path local_lock_file() {
    const std::string given = variable(lock_file_variable);
    return given.empty() ? fmt::format("/tmp/daisyflow-{}.lock", ::getuid()) : given;
}

LocalRunLock::LocalRunLock(std::string run)
    : run_(std::move(run)),
      file_(::open(local_lock_file().c_str(), O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600)) {
    if (!file_.is_open()) refuse_file();
}

bool LocalRunLock::take(const std::function<bool()>& gives_up) {
    if (taken_ > 0 && steady_time() < taken_ + longest_turn) return true;
    taken_ = 0;
    set_lock(file_, F_UNLCK, turn);
    for (const off_t byte : {next_in_line, turn}) {
        while (!set_lock(file_, F_WRLCK, byte)) {
            if (gives_up()) return false;
            sleep_unless_stopped(pause);
        }
    }
    set_lock(file_, F_UNLCK, next_in_line);
    taken_ = steady_time();
    // The id is only for the message of a waiting run, so a failed write does no harm.
    const std::string line = run_ + '\n';
    [[maybe_unused]] const auto written = ::pwrite(file_.get(), line.data(), line.size(), 0);
    return true;
}

std::string run_holding_local_lock() {
    const Descriptor file(::open(local_lock_file().c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
    struct flock lock = range(F_WRLCK, turn);
    if (!file.is_open() || ::fcntl(file.get(), F_OFD_GETLK, &lock) != 0 || lock.l_type == F_UNLCK)
        return "";
    const std::string text = read_if_present(local_lock_file(), 0, 64).value_or("");
    return printable(text.substr(0, text.find('\n')));
}

}  // namespace daisyflow
