// The sources that need a pass of their own: which of them work on this node, and taking each key
// from the best that does.
#pragma once

#include <map>
#include <string>

#include "metrics/likwid/perfctr_runner.h"
#include "metrics/metric_collector.h"
#include "metrics/profiling_pass.h"

namespace daisyflow {

struct Profiles {
    std::vector<ProfileRow> functions;
    std::vector<ProfileRow> gpu_kernels;
};

// PassTarget::run, with the folder of the source that asks.
using PassRunner = std::function<PassOutcome(const PassRequest&, const Path& folder)>;

// One lives as long as a task, so that each source is probed once.
class NodeSources {
public:
    // The cause and the remedy; empty if the source works for a program with this environment.
    [[nodiscard]] const std::string& why_not(const std::string& source,
                                             const Environment& environment);

    // Gives the collection what is still missing, or the reasons. `subject.time_limit` is for all
    // passes together, and each source gets an empty folder below `subject.folder`.
    [[nodiscard]] Profiles run_passes(const PassTarget& target, MetricCollector& collector,
                                      const PassRunner& run);

    [[nodiscard]] Likwid& likwid(const Environment& environment);

    bool shares_node = false;  // with other jobs, whose counters must be left alone

private:
    std::map<std::string, std::string> probe_results_;
    std::map<std::string, Likwid> likwids_;
};

}  // namespace daisyflow
