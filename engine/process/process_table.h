// Reads this machine's processes from /proc.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace daisyflow {

struct ProcessEntry {
    pid_t pid = 0;
    pid_t parent = 0;
    pid_t group = 0;
    pid_t session = 0;
    bool zombie = false;
    std::uint64_t started = 0;  // in clock ticks since boot
};

[[nodiscard]] std::optional<ProcessEntry> find_process(pid_t pid);
[[nodiscard]] std::vector<ProcessEntry> list_processes();

[[nodiscard]] std::string host_name();

// Returns the hardware threads that the calling thread may run on.
[[nodiscard]] std::vector<unsigned> allowed_cpus();

// Returns "host:pid:start", which identifies a process even after its pid has been reused.
[[nodiscard]] std::string identity_of(pid_t pid);

enum class Liveness { alive, ended, on_another_host };
[[nodiscard]] Liveness liveness_of(const std::string& identity);
[[nodiscard]] pid_t pid_of(const std::string& identity);

}  // namespace daisyflow
