// What all the work of one task shares.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/environment.h"
#include "base/process_table.h"
#include "hardware/devices/listing.h"
#include "kernels/cpu/topology.h"
#include "metrics/sources.h"
#include "store/run_directory.h"
#include "worker/working_copy.h"

namespace daisyflow {

// Software, made ready to run in.
struct Stage {
    Environment environment;
    Path workspace;     // as a command sees it
    Strings container;  // the arguments that start a program inside it; empty if there is none
    Environment host_environment;  // for those arguments
    Pairs circumstances;
};

// What is the same for every case of a task.
struct NodeFacts {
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
    std::map<std::string, Stage> stages;
    std::optional<cpu::Topology> known_topology;
    std::optional<NodeFacts> known_node;
    NodeSources sources;
    std::map<std::string, DeviceListing> gpus;  // by CUDA_VISIBLE_DEVICES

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
    [[nodiscard]] const NodeFacts& node();

    // Those that the task may use: fewer than it can see where Slurm does not confine its jobs.
    [[nodiscard]] std::size_t cores();
};

}  // namespace daisyflow
