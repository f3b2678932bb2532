#include "worker/faults/oom_kill_detection.h"

#include <string>
#include <utility>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"

namespace daisyflow {
namespace {

// Each of these files has a line "oom_kill N".
Strings counter_files() {
    Strings files;
    for (const auto& line : split(read_if_present("/proc/self/cgroup").value_or(""), "\n")) {
        const std::string group = line.substr(line.find(':', line.find(':') + 1) + 1);
        if (line.starts_with("0::")) files.push_back("/sys/fs/cgroup" + group + "/memory.events");
        if (line.find(":memory:") != std::string::npos) {
            files.push_back("/sys/fs/cgroup/memory" + group + "/memory.oom_control");
        }
    }
    files.emplace_back("/proc/vmstat");
    return files;
}

std::string count_line() {
    try {
        for (const auto& file : counter_files()) {
            for (const auto& line : split(read_if_present(file).value_or(""), "\n")) {
                if (line.starts_with("oom_kill ")) return line;
            }
        }
    } catch (const SystemError&) {
        // Without the counter, the failure is reported as a plain SIGKILL.
    }
    return "";
}

}  // namespace

bool had_oom_kill_since_last_call() {
    static std::string last = count_line();
    const std::string now = count_line();
    return std::exchange(last, now) != now;
}

}  // namespace daisyflow
