// The source `analytic`: a kernel's known work, as its helper program reports it.
//
// The helper prints one JSON object: the seconds of each repetition, the work of one, and its
// circumstances; or why it could not run here.
#pragma once

#include <string>
#include <vector>

#include "base/named_values.h"
#include "metrics/meter_interface.h"
#include "metrics/metric_collector.h"

namespace daisyflow {

struct KernelReport {
    std::string skipped;            // the reason why it cannot run here
    std::string failed;             // the reason why it failed
    bool computed_wrongly = false;  // it failed its self-check

    // For "cuda:all" or "opencl:all", only this is set. The kernel is then run on each device.
    Strings devices;

    std::vector<double> seconds;
    Named<double> work;             // by metric key
    Pairs reasons;                  // for the keys that do not apply
    std::vector<Reading> readings;  // of each repetition, from the kernel and from each meter
    Named<double> peaks;            // the device's ceilings, by metric key
    Pairs features;
    Pairs circumstances;  // on a GPU, "device" is its API and number: "cuda:0"
    Strings warnings;

    // If one program measures several named parts, only `parts` is set.
    std::vector<KernelReport> parts;
    std::string name;

    // For a part of the CPU: its hardware threads, and how many sockets' memory it can keep busy.
    std::vector<unsigned> cpus;
    double sockets = 0;
};

[[nodiscard]] std::string encode_kernel_report(const KernelReport& report);

// Throws SystemError.
[[nodiscard]] KernelReport decode_kernel_report(const std::string& text);

void collect_kernel_report(const KernelReport& report, MetricCollector& collector);

}  // namespace daisyflow
