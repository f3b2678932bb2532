// Finds the hardware that a case used, and adds that hardware's peaks to the case's metrics.
#pragma once

#include "metrics/metric_collector.h"
#include "worker/task_context.h"

namespace daisyflow {

// The pinned cores, or else as many as the CPU time shows to be busy, or else all of the task's.
[[nodiscard]] std::size_t cores_used(const MetricCollector& collector, std::size_t pinned_cores,
                                     TaskContext& task);

// Returns the collected metrics and circumstances. Each rate gets the peak of the CPU or GPU that
// it was measured on. `gpu_peaks` is indexed by metric key.
[[nodiscard]] Part make_part_with_peaks(const MetricCollector& collector, std::size_t pinned_cores,
                                        const Named<double>& gpu_peaks, TaskContext& task);

// Sets the peaks for a subset of the CPU: `cores` cores that can saturate the memory of `sockets`
// sockets. If `sockets` is 0, memory bandwidth gets no peak.
void set_peaks_of_part(Part& part, const MetricCollector& collector, std::size_t cores,
                       double sockets, TaskContext& task);

}  // namespace daisyflow
