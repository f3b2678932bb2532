#include "metrics/region_control_fifo.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "base/time.h"

namespace daisyflow {
namespace {

// For both reading and writing, so that the program may open and close its end as it likes.
Descriptor open_fifo(const std::string& path) {
    Descriptor fifo(::open(path.c_str(), O_RDWR | O_NONBLOCK | O_CLOEXEC));
    if (!fifo.is_open()) throw_errno("cannot open " + path);
    return fifo;
}

}  // namespace

const Path& region_fifo_folder() {
    // /tmp is the second choice, since a node without a disk may have it on a file server.
    static const TemporaryFolder folder(::access("/dev/shm", W_OK) == 0 ? "/dev/shm" : "/tmp");
    return folder.path();
}

RegionFifos::RegionFifos() {
    const std::string stem = region_fifo_folder() / random_hex(8);
    control_ = stem + "-control";
    answers_ = stem + "-answers";
    for (const auto& path : {control_, answers_}) {
        if (::mkfifo(path.c_str(), 0600) != 0) throw_errno("cannot make " + path);
    }
}

RegionFifos::~RegionFifos() {
    ::unlink(control_.c_str());
    ::unlink(answers_.c_str());
}

Pairs RegionFifos::variables() const {
    return {{"PERF_CTL_FIFO", control_},
            {"PERF_ACK_FIFO", answers_},
            {"DAISY_CI_MEASUREMENT_MODE", "control"}};
}

RegionChannel::RegionChannel(std::function<void(bool)> on_region)
    : control_(open_fifo(fifos_.control())),
      answers_(open_fifo(fifos_.answers())),
      on_region_(std::move(on_region)) {}

PipeReader RegionChannel::drain() {
    return {control_.get(), [this](std::string_view bytes) {
                constexpr std::size_t longest_line = 64;
                for (const char letter : bytes) {
                    if (letter != '\n' && letter != '\0') {
                        if (line_.size() < longest_line) line_ += letter;
                    } else if (!line_.empty()) {
                        handle_command(trim(std::exchange(line_, "")));
                        // perf sends the NUL too. The write fails if the program never reads.
                        [[maybe_unused]] const auto written = ::write(answers_.get(), "ack\n", 5);
                    }
                }
            }};
}

void RegionChannel::handle_command(std::string_view word) {
    if (word == "enable" && !entered_) {
        if (on_region_) on_region_(true);
        entered_ = steady_time();
    } else if (word == "disable" && entered_) {
        seconds_ = seconds_.value_or(0) + steady_time() - *std::exchange(entered_, std::nullopt);
        if (on_region_) on_region_(false);
    }
}

std::optional<double> RegionChannel::finish() {
    handle_command("disable");
    return seconds_;
}

}  // namespace daisyflow
