// The state that all cases or builds of one task share.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/environment_variables.h"
#include "hardware/devices/cuda_opencl_query.h"
#include "kernels/cpu/topology.h"
#include "metrics/source_selection.h"
#include "process/process_table.h"
#include "store/run_directory.h"
#include "worker/workspace/working_copy.h"

namespace daisyflow {

// The environment after the requested modules, container and conda have been set up.
struct PreparedEnvironment {
    Environment environment;
    Path workspace;     // the path that a command sees
    Strings container;  // the arguments that start a program inside it; empty if there is none
    Environment host_environment;  // the environment of the container runtime
    Pairs circumstances;
};

// The facts about the node that are recorded with every case.
struct NodeDescription {
    const Specification* specification = nullptr;  // of its CPU
    Pairs circumstances;
};

struct TaskContext {
    RunDirectory directory;
    Plan plan;
    Batch batch;
    std::string attempt;  // names this start of the worker in file names
    Environment environment;
    std::vector<ProcessEntry> inherited_children;  // started by the login scripts
    std::map<std::string, PreparedEnvironment> prepared_environments;
    std::optional<cpu::Topology> known_topology;
    std::optional<NodeDescription> known_node;
    NodeSources sources;
    std::map<std::string, ApiDevices> gpus;  // by CUDA_VISIBLE_DEVICES

    std::map<Path, WorkingCopy> copies;             // by the path of the original
    std::map<Path, FolderChanges> watched_builds;   // the builds that cases use in place
    std::map<Path, std::string> overwritten_files;  // by build folder; empty if it is intact
    std::uintmax_t kept_bytes = 0;                  // the size of all files saved so far

    [[nodiscard]] const std::string& partition() const { return plan.target_of(batch.shape).name; }
    [[nodiscard]] const Resources& resources() const {
        return plan.shapes.at(batch.shape).resources;
    }

    [[nodiscard]] Path log_folder() const {
        return directory.root() / RunDirectory::log_folder(attempt);
    }

    // $DAISYFLOW_HOME, which holds runs/ and so this run.
    [[nodiscard]] Path home_folder() const { return directory.root().parent_path().parent_path(); }

    [[nodiscard]] SourceChoice source_choice(const Benchmark& benchmark) const {
        return combine(plan.target_of(batch.shape).sources, benchmark.sources);
    }

    [[nodiscard]] const cpu::Topology& topology();
    [[nodiscard]] const NodeDescription& node();

    // The cores that the task may use. It can see more if Slurm does not confine its jobs.
    [[nodiscard]] std::size_t cores();
};

}  // namespace daisyflow
