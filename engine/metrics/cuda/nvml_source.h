// The source `nvml`: a GPU's energy, clocks, temperature and throttling.
//
// A child process, daisyflow-nvml, talks to the driver, so that no driver can hang the caller.
// Reading the energy counter locks the driver for about 3 ms, and a program that starts CUDA,
// allocates memory or launches a kernel may wait for that lock. So it is read only in a pass of its
// own. A command's timed repetitions are merely checked for throttling, between one and the next.
#pragma once

#include <memory>
#include <string>

#include "base/named_values.h"
#include "metrics/profiling_pass.h"

namespace daisyflow {

// These are for the GPUs with these PCI addresses ("0000:3B:00.0"), or with none for all that NVML
// shows. They return once the child answers; whoever ends leftover processes must spare that child.

// It samples for as long as it lives. start() and stop() only read the clock.
[[nodiscard]] std::unique_ptr<Meter> make_nvml_meter(const Strings& pci_bus_ids);

// The same without the energy counter, for what a GPU times by its own events.
[[nodiscard]] std::unique_ptr<Meter> make_sensor_meter(const Strings& pci_bus_ids);

// It calls the driver only in take(), and gives no figure: only a warning and a circumstance if a
// GPU was throttled since the last call.
[[nodiscard]] std::unique_ptr<Meter> make_throttling_meter(const Strings& pci_bus_ids);

// Runs the program once more, under PassTarget::make_gpu_meter.
[[nodiscard]] Reading sample_with_nvml(const PassTarget& target);

// Empty if NVML works here, else the cause and the remedy.
[[nodiscard]] std::string why_no_nvml();

}  // namespace daisyflow
