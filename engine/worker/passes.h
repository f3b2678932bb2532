// Runs a case's program once more for each source that needs it, once the timing is over.
#pragma once

#include <functional>

#include "metrics/collection.h"
#include "worker/execution.h"

namespace daisyflow {

struct Rerun {
    std::function<Script()> script;  // made anew for each pass

    // What is wrong with a pass that exited well and printed this.
    std::function<std::string(Transcripts& printed)> complaint;

    std::string device = "cpu";
    std::size_t pinned_cores = 0;  // 0: it runs on any
    bool has_region = false;
    Outcome timed;               // of the last timed run, from the program's start to its end
    std::vector<unsigned> cpus;  // of those pinned cores, where they are not the first
    std::string cpu_obstacle;    // see Subject
    std::string gpu_obstacle;
    std::optional<Strings> gpus;  // that NVML may sample, as make_nvml_meter() takes them
};

// Adds to the collection, and gives the result its profiles.
void run_passes(const Rerun& rerun, Execution& execution, Collection& collection);

}  // namespace daisyflow
