// Runs a case's program once more for each source that needs it, once the timing is over.
#pragma once

#include <functional>

#include "metrics/metric_collector.h"
#include "worker/case_execution.h"

namespace daisyflow {

struct PassSetup {
    std::function<Script()> script;  // made anew for each pass

    // What is wrong with a pass that exited well and printed this.
    std::function<std::string(CapturedStreams& printed)> output_error;

    std::string device = "cpu";
    std::size_t pinned_cores = 0;  // 0: it runs on any
    bool has_region = false;
    Outcome timed;                // of the last timed run, from the program's start to its end
    std::vector<unsigned> cpus;   // of those pinned cores, where they are not the first
    std::string why_no_cpu_pass;  // see Subject
    std::string why_no_gpu_pass;
    std::optional<Strings> gpus;  // that NVML may sample, as make_nvml_meter() takes them
};

// Adds to the collection, and gives the result its profiles.
void run_passes(const PassSetup& pass_setup, Execution& execution, MetricCollector& collector);

}  // namespace daisyflow
