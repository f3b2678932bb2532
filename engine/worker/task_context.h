// What all the work of one task shares.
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

// Software, made ready to run in.
struct PreparedEnvironment {
    Environment environment;
    Path workspace;     // as a command sees it
    Strings container;  // the arguments that start a program inside it; empty if there is none
    Environment host_environment;  // for those arguments
    Pairs circumstances;
};

// What is the same for every case of a task.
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

    std::map<Path, WorkingCopy> copies;             // by their originals
    std::map<Path, FolderChanges> watched_builds;   // those that cases work in directly
    std::map<Path, std::string> overwritten_files;  // by build folder; empty if none is
    std::uintmax_t kept_bytes = 0;                  // of the files written in all of these

    [[nodiscard]] const std::string& partition() const { return plan.target_of(batch.shape).name; }
    [[nodiscard]] const Resources& resources() const {
        return plan.shapes.at(batch.shape).resources;
    }

    [[nodiscard]] Path log_folder() const {
        return directory.root() / RunDirectory::log_folder(attempt);
    }

    // For what passes between the worker and the launcher.
    [[nodiscard]] Path exchange_file() const { return log_folder() / ".exchange"; }

    [[nodiscard]] SourceChoice source_choice(const Benchmark& benchmark) const {
        return combine(plan.target_of(batch.shape).sources, benchmark.sources);
    }

    [[nodiscard]] const cpu::Topology& topology();
    [[nodiscard]] const NodeDescription& node();

    // Those that the task may use: fewer than it can see where Slurm does not confine its jobs.
    [[nodiscard]] std::size_t cores();
};

}  // namespace daisyflow
