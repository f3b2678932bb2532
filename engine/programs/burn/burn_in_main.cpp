// daisyflow-burn burn_in devices=cpu,cuda:0,... name=value...: loads all of them at the same time,
// each through a program of its own as programs/kernel_runner/burn_in_loop.h describes, so that a
// device that crashes or hangs costs no other its figures. Its report has a part for each.
#include <fmt/core.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <csignal>
#include <deque>

#include "base/installation_paths.h"
#include "base/text.h"
#include "base/time.h"
#include "kernels/cpu/topology.h"
#include "model/kernel_catalogue.h"
#include "process/run_process.h"
#include "process/signals.h"
#include "programs/kernel_runner/kernel_program.h"

namespace daisyflow {
namespace {

// A device has this long to get ready, and as long again to finish after the duration.
constexpr double longest_timeout = 120;

class LoadProcess {
public:
    LoadProcess(std::string device, const Pairs& options) : device_(std::move(device)) {
        std::array<int, 2> ends{};
        if (!output_.is_open() ||
            ::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
            throw_errno("cannot start the burn-in of " + device_);
        socket_ = Descriptor(ends[0]);
        const Descriptor its_end(ends[1]);
        Launch launch{.arguments = {helper_program(api_of(device_)), "burn_in", "together=1",
                                    "device=" + device_},
                      .input = its_end.get(),
                      .output = output_.get(),
                      .errors = STDERR_FILENO};
        for (const auto& [name, value] : options)
            launch.arguments.push_back(fmt::format("{}={}", name, value));
        pid_ = start_detached(launch);
    }
    LoadProcess(const LoadProcess&) = delete;
    LoadProcess& operator=(const LoadProcess&) = delete;
    ~LoadProcess() { terminate(""); }

    [[nodiscard]] bool has_ended() {
        int status = 0;
        if (pid_ > 0 && ::waitpid(pid_, &status, WNOHANG) == pid_) {
            pid_ = 0;
            const Outcome outcome = Outcome::from_wait_status(status);
            if (!outcome.succeeded()) failure_ = "the kernel " + outcome.describe();
        }
        return pid_ == 0;
    }

    [[nodiscard]] bool is_ready() {
        pollfd input{.fd = socket_.get(), .events = POLLIN};
        return has_ended() || ::poll(&input, 1, 0) > 0;
    }

    void start() const { ::send(socket_.get(), "", 1, MSG_NOSIGNAL); }

    // A process that is stuck in a driver survives this. The worker deals with it later.
    void terminate(const std::string& reason) {
        if (has_ended()) return;
        ::kill(-pid_, SIGKILL);
        for (const double end = steady_time() + 1; !has_ended() && steady_time() < end;)
            wait_for_event(0.05);
        pid_ = 0;
        failure_ = reason;
    }

    [[nodiscard]] KernelReport report() const {
        KernelReport part{.failed = failure_};
        try {
            if (failure_.empty())
                part =
                    decode_kernel_report(read_file(fmt::format("/proc/self/fd/{}", output_.get())));
        } catch (const SystemError& error) {
            part.failed = error.what();
        }
        part.name = device_;
        return part;
    }

private:
    std::string device_;
    Descriptor output_{::memfd_create("report", MFD_CLOEXEC)};
    Descriptor socket_;
    pid_t pid_ = 0;
    std::string failure_;
};

void await(std::deque<LoadProcess>& load_processes, bool (LoadProcess::*has_arrived)(),
           double seconds, const std::string& otherwise) {
    const double deadline = steady_time() + seconds;
    while (!std::ranges::all_of(load_processes, has_arrived) && steady_time() < deadline)
        wait_for_event(has_arrived == &LoadProcess::is_ready ? 0.02 : deadline - steady_time());
    for (LoadProcess& load_process : load_processes) {
        if (!(load_process.*has_arrived)()) load_process.terminate(otherwise);
    }
}

KernelReport burn_all(const KernelRequest& request) {
    const Strings devices = split(request.text("devices"), ",");
    const double duration = request.number("duration");
    const double timeout =
        std::min(longest_timeout, (request.deadline - steady_time() - duration) / 3);
    if (timeout <= 0) return {.failed = "its 'duration' does not fit; raise 'timeout'"};

    // A GPU's driver spins while it waits, so it gets a core that the CPU's kernel does not use.
    const cpu::Topology topology;
    const std::size_t cores =
        std::clamp<std::size_t>(request.count("threads"), 1, topology.cores());
    const std::size_t driver_cores =
        contains(devices, "cpu") ? std::min(devices.size() - 1, cores / 2) : 0;
    std::deque<LoadProcess> load_processes;
    for (const std::string& device : devices) {
        Pairs options{{"duration", request.text("duration")}, {"meters", request.text("meters")}};
        if (device == "cpu") {
            options.insert(options.end(), {{"threads", std::to_string(cores - driver_cores)},
                                           {"size", request.text("size")},
                                           {"isa", "auto"}});
        } else if (driver_cores > 0) {
            topology.pin_thread(cores - driver_cores, driver_cores);
        }
        load_processes.emplace_back(device, options);
        topology.unpin_thread();
    }
    const std::string waited = format_duration(std::ceil(timeout));
    await(load_processes, &LoadProcess::is_ready, timeout,
          fmt::format("it was not ready to start within {}; see dmesg", waited));
    for (const LoadProcess& load_process : load_processes) load_process.start();
    await(load_processes, &LoadProcess::has_ended, duration + timeout,
          fmt::format("it hung, and had not answered {} after the end; see dmesg", waited));
    KernelReport report;
    for (const LoadProcess& load_process : load_processes)
        report.parts.push_back(load_process.report());
    return report;
}

}  // namespace
}  // namespace daisyflow

int main(int argc, char** argv) {
    return daisyflow::kernel_main(argc, argv, daisyflow::burn_all);
}
