// Everything that a run will do. The plan is written once, before anything is submitted. Only a
// validation adds cases later, in its rounds.
#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/hostlist.h"
#include "base/named_values.h"
#include "model/benchmark.h"
#include "model/expected_hardware.h"
#include "model/processor_specification.h"
#include "model/run_history.h"
#include "model/slurm_cluster.h"

namespace daisyflow {

// The format of the run directory and the report. A program refuses a run with a higher format.
inline constexpr int run_format = 1;

inline constexpr const char* local_partition = "local";

// What a job is for.
enum class JobPurpose { build, measure, keep };

// What a task asks of Slurm. Zero and empty leave the choice to Slurm.
struct Resources {
    std::string account;
    std::string qos;
    std::string reservation;
    std::string constraint;
    std::string gpus;          // per node: "2" or "a10:1"
    int cpus = 0;              // per rank
    std::uint64_t memory = 0;  // bytes per node
    bool exclusive = true;
    int nodes = 0;
    int tasks = 0;  // ranks in all
    int tasks_per_node = 0;
    std::uint64_t memory_per_cpu = 0;  // bytes
    bool all_memory = false;           // --mem=0
    std::string gres;                  // per node, beside `gpus`
    std::string exclude;               // a hostlist
    std::string hint;
    Strings options;  // further options of sbatch, each as --name or --name=value

    bool cpus_are_cores = false;     // `cpus` counts physical cores, as `threads` needs
    bool memory_is_default = false;  // daisyflow chose the memory, and drops it if a limit objects
    bool all_gpus = false;           // a validation asks for the GPUs of the node that it tests

    [[nodiscard]] bool has_ranks() const { return nodes > 1 || tasks > 1 || tasks_per_node > 1; }
    [[nodiscard]] bool names_memory() const {
        return memory > 0 || memory_per_cpu > 0 || all_memory;
    }
    void clear_memory() {
        memory = memory_per_cpu = 0;
        all_memory = memory_is_default = false;
    }
    // clang-tidy 14 wrongly warns about the code that the compiler generates for this.
    // NOLINTNEXTLINE(modernize-use-nullptr,readability-implicit-bool-conversion)
    auto operator<=>(const Resources&) const = default;
};

// What sbatch would take from the shell that submits. Later jobs are submitted with it too.
struct Submitter {
    Pairs variables;         // for the job: SLURM_SUBMIT_DIR and _HOST, SLURM_RLIMIT_* and so on
    Pairs sbatch_variables;  // the SBATCH_* variables that are left for sbatch to read
};

// A partition and its limits, as the run uses them.
struct PartitionPlan {
    std::string name;
    std::string installation;
    double max_task_time = 0;  // seconds; 0: no limit
    int max_jobs = 1;          // tasks queued at once
    int nodes = 1;
    SourceChoice sources;
    std::string cpu;  // as partitions.yaml names it

    // The nodes that cases are pinned to, as Slurm described them at submission.
    std::vector<ClusterNode> pinned;

    // The user named no partition, so the jobs name none. `name` is where Slurm said they would go.
    bool is_unnamed = false;
};

// A partition with one set of resources. Work in the same group can share a task.
struct ResourceGroup {
    std::size_t target = 0;  // an index into Plan::targets
    Resources resources;

    // Groups with the same value here run one after the other, because they could land on the same
    // node or write the same files.
    std::string takes_turns;

    Strings nodes;  // the nodes that it is pinned to; empty: Slurm chooses

    // NOLINTNEXTLINE(modernize-use-nullptr): see Resources
    auto operator<=>(const ResourceGroup&) const = default;
};

// Untimed work in a job: a build, or a `prepare` or `finish` step.
struct Build {
    enum class Stage { prepare, build, finish };

    std::string id;
    std::size_t shape = 0;  // its resource group, an index into Plan::shapes
    Pairs parameters;
    Stage stage = Stage::build;
    std::optional<std::size_t> step;  // unless it is a build, an index into Plan::steps
};

struct BuildStep {
    std::string script;  // may be empty where only a conda environment is to be made
    double timeout = 0;
    Pairs env;
    Software software;
};

struct Case {
    std::string id;
    std::size_t benchmark = 0;
    std::size_t shape = 0;  // its resource group, an index into Plan::shapes
    std::optional<std::size_t> build;
    Pairs parameters;  // those of the build come first
    int threads = 0;   // 0: a command is not pinned, and a kernel takes every core
    std::string skip_reason;

    // In a retest that a validation added, the index of the case that it measures again.
    std::optional<std::size_t> repeats;
};

// The settings of a run that validates the nodes of its one partition.
struct ValidationSettings {
    std::string partition;    // as requested, even if the run is local
    ExpectedHardware outfit;  // what partitions.yaml states
    std::string reservation;
    Strings reserved;  // the nodes in the reservation
    bool drains = false;
    std::string drain_at_most;  // a number of nodes or a percentage; empty: the default
};

// Where keeper jobs run.
struct KeeperSettings {
    Strings partitions;  // the job runs in whichever has room first
    std::string installation;
    Resources resources;
    double time_limit = 0;
};

struct Plan {
    int format = run_format;
    std::string run;
    std::string workflow;
    std::string file;
    double created = 0;

    std::string workspace;
    std::string scratch;                // this run's copies of the sources, and its environments
    bool tasks_copy_workspace = false;  // else all cases work in the workspace or their build
    std::string installation;
    unsigned user = 0;
    int umask = 0;
    Strings inherit_env;

    bool local = false;
    std::string slurm_conf;  // SLURM_CONF at submission
    Submitter submitter;
    KeeperSettings keeper;
    int max_array_size = 1;
    Strings after;  // the directories of local runs that must finish first

    HistoryKey lineage;     // the project, workflow and branch
    std::string against;    // the branch whose history it is compared with; empty: its own
    bool confirms = false;  // a case that looks regressed is measured again
    std::string notify;
    bool is_partial = false;   // the command line left out some of the workflow's cases
    Named<Strings> overrides;  // the parameters' values from --set
    Strings warnings;          // found at submission, for the report

    // The commits in the compared history that are newer than this run's code.
    Strings later_commits;

    double node_wait = 0;  // seconds that a pinned job may wait in the queue
    std::optional<ValidationSettings> validation;
    std::size_t applied_rounds = 0;  // how many rounds' cases have been added; not stored

    Specifications specifications;
    Pairs checkout;  // the workspace's commit at submission, and whether it was dirty

    BuildStep build_step;
    std::vector<BuildStep> steps;        // of `prepare` and `finish`
    std::vector<PartitionPlan> targets;  // the partitions
    std::vector<ResourceGroup> shapes;   // the resource groups
    std::vector<Benchmark> benchmarks;
    std::vector<Build> builds;
    std::vector<Case> cases;
    std::size_t stored_cases = 0;  // how many case lines the plan's file has; 0 if not recorded

    [[nodiscard]] const PartitionPlan& target_of(std::size_t shape) const {
        return targets.at(shapes.at(shape).target);
    }

    [[nodiscard]] std::string place_of(std::size_t shape) const {
        return pinned_place(target_of(shape).name, shapes[shape].nodes);
    }
    [[nodiscard]] const Benchmark& benchmark_of(const Case& one) const {
        return benchmarks.at(one.benchmark);
    }
    [[nodiscard]] const BuildStep& step_of(const Build& build) const {
        return build.step ? steps.at(*build.step) : build_step;
    }
    [[nodiscard]] double timeout_of(JobPurpose purpose, std::size_t index) const {
        return purpose == JobPurpose::build ? step_of(builds.at(index)).timeout
                                            : benchmark_of(cases.at(index)).timeout;
    }
    // Returns the timeout plus the time allowed for a case's passes.
    [[nodiscard]] double longest_time_of(JobPurpose purpose, std::size_t index) const {
        return timeout_of(purpose, index) +
               (purpose == JobPurpose::build ? 0 : benchmark_of(cases.at(index)).pass_timeout);
    }
    [[nodiscard]] bool copies_sources() const { return !build_step.script.empty(); }

    // Whether the case works in a copy of the workspace that only its own task uses.
    [[nodiscard]] bool works_in_copy(const Case& one) const {
        const Benchmark& benchmark = benchmark_of(one);
        const bool is_built = copies_sources() && one.build;
        return tasks_copy_workspace && benchmark.runs_scripts() && !benchmark.in_place &&
               (is_built || !local);
    }
};

}  // namespace daisyflow
