#include "process/process_table.h"

#include <fmt/core.h>
#include <sched.h>
#include <sys/utsname.h>

#include <array>
#include <sstream>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "base/units.h"

namespace daisyflow {

std::optional<ProcessEntry> find_process(pid_t pid) {
    constexpr int fields_before_start_time = 15;
    constexpr std::size_t longest_line = 2048;
    std::optional<std::string> line;
    try {
        line = read_if_present(fmt::format("/proc/{}/stat", pid), 0, longest_line);
    } catch (const SystemError&) {
        return std::nullopt;  // the process has just ended, or is hidden from this user
    }
    if (!line) return std::nullopt;
    // The program's name, in brackets, may itself hold brackets and spaces.
    std::istringstream fields(line->substr(line->rfind(')') + 1));
    ProcessEntry entry{.pid = pid};
    std::string word;
    fields >> word >> entry.parent >> entry.group >> entry.session;
    entry.zombie = word == "Z" || word == "X";
    for (int i = 0; i < fields_before_start_time; ++i) fields >> word;
    fields >> entry.started;
    return fields ? std::optional(entry) : std::nullopt;
}

std::vector<ProcessEntry> list_processes() {
    std::vector<ProcessEntry> entries;
    for (const auto& name : list_directory("/proc")) {
        const auto pid = parse_number(name);
        if (!pid) continue;
        if (const auto entry = find_process(static_cast<pid_t>(*pid))) entries.push_back(*entry);
    }
    return entries;
}

std::vector<unsigned> allowed_cpus() {
    std::array<cpu_set_t, 8> sets{};
    if (::sched_getaffinity(0, sizeof sets, sets.data()) != 0)
        throw_errno("cannot read the CPUs of this process");
    std::vector<unsigned> cpus;
    for (unsigned cpu = 0; cpu < CPU_SETSIZE * sets.size(); ++cpu) {
        if (CPU_ISSET_S(cpu, sizeof sets, sets.data())) cpus.push_back(cpu);
    }
    return cpus;
}

std::string host_name() {
    utsname names{};
    ::uname(&names);
    return names.nodename;
}

std::string identity_of(pid_t pid) {
    const auto started = find_process(pid).value_or(ProcessEntry{}).started;
    return fmt::format("{}:{}:{}", host_name(), pid, started);
}

Liveness liveness_of(const std::string& identity) {
    if (!identity.starts_with(host_name() + ":")) return Liveness::on_another_host;
    const auto entry = find_process(pid_of(identity));
    const bool alive =
        entry && !entry->zombie && identity.ends_with(fmt::format(":{}", entry->started));
    return alive ? Liveness::alive : Liveness::ended;
}

pid_t pid_of(const std::string& identity) {
    const Strings fields = split(identity, ":");
    const auto pid = fields.size() == 3 ? parse_number(fields[1]) : std::nullopt;
    if (!pid || *pid < 1) throw SystemError("'" + identity + "' does not name a process");
    return static_cast<pid_t>(*pid);
}

}  // namespace daisyflow
