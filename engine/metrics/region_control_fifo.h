// daisyflow's side of `control: true`, which uses the protocol of `perf stat --control`. The
// program writes a line with `enable` or `disable` to one FIFO, and waits for `ack` on another.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "process/run_process.h"

namespace daisyflow {

// The folder of this process's FIFOs, which lasts as long as the process. It is the node's own,
// because a shared file system may have no FIFOs.
[[nodiscard]] const Path& region_fifo_folder();

// The two FIFOs, which are removed on destruction.
class RegionFifos {
public:
    RegionFifos();
    RegionFifos(const RegionFifos&) = delete;
    RegionFifos& operator=(const RegionFifos&) = delete;
    ~RegionFifos();

    [[nodiscard]] const std::string& control() const { return control_; }
    [[nodiscard]] const std::string& answers() const { return answers_; }

    // The variables that tell a program about them.
    [[nodiscard]] Pairs variables() const;

private:
    std::string control_;
    std::string answers_;
};

// For one run of a program.
class RegionChannel {
public:
    // `on_region` may be empty. It is called outside the time that is counted.
    explicit RegionChannel(std::function<void(bool)> on_region);
    RegionChannel(const RegionChannel&) = delete;
    RegionChannel& operator=(const RegionChannel&) = delete;
    ~RegionChannel() = default;

    [[nodiscard]] Pairs variables() const { return fifos_.variables(); }
    [[nodiscard]] PipeReader drain();

    // Ends a region that the program left open, and gives the seconds of all of them; nothing if
    // it never entered one.
    [[nodiscard]] std::optional<double> finish();

private:
    void handle_command(std::string_view word);

    RegionFifos fifos_;
    Descriptor control_;
    Descriptor answers_;
    std::function<void(bool)> on_region_;
    std::string line_;
    std::optional<double> entered_;
    std::optional<double> seconds_;
};

}  // namespace daisyflow
