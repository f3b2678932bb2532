// A source that runs the case's program once more, away from the timed repetitions.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/environment_variables.h"
#include "base/files.h"
#include "metrics/meter_interface.h"
#include "model/benchmark.h"
#include "model/result.h"

namespace daisyflow {

struct PassRequest {
    Strings wrapper;        // arguments before the program's own, which they must pass on unchanged
    Pairs environment;      // added to the program's
    double time_limit = 0;  // seconds; PassTarget::time_limit at most

    // Where the subject has a region: called as the program enters (true) or leaves it (false).
    // The program waits until this returns.
    std::function<void(bool)> on_region;

    // The wrapper spoils arguments: it is run in PassTarget::folder and given three plain words,
    // which start the program. Of its environment only the variables LIKWID_* reach that.
    bool needs_plain_words = false;

    Meter* meter = nullptr;  // started and stopped around the program, or around its region
};

struct PassOutcome {
    enum class End { succeeded, failed, overran };
    End end = End::succeeded;
    double seconds = 0;
    std::string description;  // "exited with status 3"
    std::string errors;       // what was printed on standard error
};

// The program of a case whose timed repetitions are over.
struct PassTarget {
    const Benchmark* benchmark = nullptr;
    const Environment* environment = nullptr;       // the program's
    const Environment* host_environment = nullptr;  // outside its container, if it has one
    Path folder;                 // empty, for the source's files; a container sees it by this path
    std::vector<unsigned> cpus;  // the hardware threads that the program may run on
    std::string device;          // "cpu", or with its number: "cuda:0"; a command's may be "cuda"
    bool in_container = false;   // which sees the installation by its own path too

    // Only what happens between enable and disable counts: `control: true`, and every kernel.
    bool has_region = false;

    double time_limit = 0;  // seconds for all the passes of this source together

    // A pass that fails or overruns does not fail the case.
    std::function<PassOutcome(const PassRequest&)> run;

    bool shares_node = false;  // with other jobs

    // Of an undisturbed repetition; 0 where it is not known.
    double whole_runtime = 0;  // from its start to its end, whatever its region
    double cpu_time = 0;
    double system_time = 0;         // of that
    std::uint64_t cache_bytes = 0;  // of the cores that it kept busy

    // Why no pass can measure it on the CPU, or on a GPU, with the remedy; empty if one can.
    std::string why_no_cpu_pass;
    std::string why_no_gpu_pass;

    // Samples the program's GPUs; null where it has none that may be sampled.
    std::function<std::unique_ptr<Meter>()> make_gpu_meter;
};

// What a source found. Amounts are those of one run of the program; rates are derived later.
struct Counts {
    Named<double> figures;  // by metric key, without the prefix of a device
    Pairs reasons;          // for each key that was asked for and has no figure
    Pairs notes;            // by key: how a figure falls short of exact, as by sampling
    Strings sampled;        // the keys that were scaled up from some of the launches
    std::vector<ProfileRow> profile;
    Strings warnings;
    std::optional<Reading> reading;  // of a meter that ran during the pass
};

}  // namespace daisyflow
