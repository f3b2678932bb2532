// The source `nvml`: a GPU's energy, clocks, temperature and throttling.
//
// A child process, daisyflow-nvml, talks to the driver, so that the driver cannot hang the caller.
// Code that ends leftover processes must spare that child for as long as its meter lives.
//
// Reading the energy counter locks the driver for about 3 ms, which delays a program that starts
// CUDA, allocates memory or launches a kernel. Energy is therefore read only in a separate pass.
// A kernel's timed repetitions have the other sensors read. A command's are only checked for
// throttling, between one repetition and the next.
#pragma once

#include "metrics/source.h"

namespace daisyflow {

// The meter for the pass, which samples everything for as long as it lives. It reads the GPUs with
// these PCI addresses, such as "0000:3B:00.0", or all GPUs if there are none.
[[nodiscard]] std::unique_ptr<Meter> make_nvml_meter(const Strings& pci_bus_ids);

}  // namespace daisyflow
