// The hardware that a case used, and its ceilings.
#pragma once

#include "metrics/metric_collector.h"
#include "worker/task_context.h"

namespace daisyflow {

// Those that it was pinned to; else as many as its CPU time filled; else all that it may use.
[[nodiscard]] std::size_t cores_used(const MetricCollector& collector, std::size_t pinned_cores,
                                     TaskContext& task);

// The collection's metrics, each rate with the ceiling of the processor that it was reached on, and
// the circumstances. `gpu_peaks` is by metric key.
[[nodiscard]] Part make_part_with_peaks(const MetricCollector& collector, std::size_t pinned_cores,
                                        const Named<double>& gpu_peaks, TaskContext& task);

// For a part of the CPU: its `cores`, which can keep the memory of so many `sockets` busy. The
// ceilings are those of that share; there is none for the memory if it is 0.
void set_peaks_of_part(Part& part, const MetricCollector& collector, std::size_t cores,
                       double sockets, TaskContext& task);

}  // namespace daisyflow
