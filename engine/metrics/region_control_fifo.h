// daisyflow's side of `control: true`, which uses the protocol of `perf stat --control`. The
// program writes a line with `enable` or `disable` to one FIFO, and waits for `ack` on another.
#pragma once

#include <functional>
#include <optional>

#include "process/run_process.h"

namespace daisyflow {

// Makes STEM-control and STEM-answers, and gives the two variables that name them.
[[nodiscard]] Pairs make_region_fifos(const Path& stem);

// For one run of a program.
class RegionChannel {
public:
    // `on_region` may be empty. It is called outside the time that is counted.
    RegionChannel(const Path& stem, std::function<void(bool)> on_region);
    RegionChannel(const RegionChannel&) = delete;
    RegionChannel& operator=(const RegionChannel&) = delete;
    ~RegionChannel();

    [[nodiscard]] const Pairs& variables() const { return variables_; }
    [[nodiscard]] PipeReader drain();

    // Ends a region that the program left open, and gives the seconds of all of them; nothing if
    // it never entered one.
    [[nodiscard]] std::optional<double> finish();

private:
    void handle_command(std::string_view word);

    Pairs variables_;
    Descriptor control_;
    Descriptor answers_;
    std::function<void(bool)> on_region_;
    std::string line_;
    std::optional<double> entered_;
    std::optional<double> seconds_;
};

}  // namespace daisyflow
