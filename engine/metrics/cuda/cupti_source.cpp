// The source `cupti`: the hardware counts of any CUDA program's kernels. The driver loads a library
// of ours into the program, in separate passes. A key that is not in the metric catalogue is taken
// as the name of one of the chip's counters.
#include <fmt/core.h>

#include <algorithm>

#include "base/installation_paths.h"
#include "base/text.h"
#include "base/time.h"
#include "metrics/cuda/counter_extrapolation.h"
#include "metrics/cuda/cupti_injection_runner.h"
#include "metrics/source.h"
#include "model/work_kind.h"
#include "process/run_process.h"

namespace daisyflow {
namespace {

constexpr const char* not_built =
    "this daisyflow was built without CUPTI; build it where a CUDA toolkit (12.6 Update 2 or "
    "later) is installed";

// The first use of a GPU that has been idle takes seconds.
constexpr double probe_seconds = 60;

// What the table of kernels holds even if no total of it was asked for.
const Strings& table_keys() {
    static const Strings keys{"flop_dp",          "flop_sp",          "flop_fp16",
                              "flop_tensor_fp16", "flop_tensor_bf16", "flop_tensor_tf32",
                              "memory_volume"};
    return keys;
}

// Why the trace cannot be used. Empty if it can.
std::string fault_of(const Trace& trace, const PassTarget& target) {
    if (!trace.problem.empty()) return trace.problem;
    if (trace.processes == 0) {
        return std::string(
                   "the program did not start CUDA, or did so without the variable "
                   "CUDA_INJECTION64_PATH") +
               (target.in_container ? ", or in a container whose C library is older than ours"
                                    : "");
    }
    if (trace.untimed > 0) {
        return fmt::format("CUPTI did not time {}; turn off any profiler in the program itself",
                           counted(trace.untimed, "kernel"));
    }
    if (trace.launches.empty()) {
        return target.has_region ? "no GPU kernel was launched in the measured region"
                                 : "the program launched no GPU kernel";
    }
    if (target.has_region && trace.hosts > 1)
        return "a region is followed on one node only; leave out 'control: true'";
    return "";
}

// The costs are roughly those on an H100. The injected library keeps its deadlines in any case.
SamplingBudget budget_for(const Trace& trace, const CountingPass& pass, double spare,
                          double runtime) {
    const double replays = 2 + static_cast<double>(pass.recipes.size()) / 2;
    const double taking_turns = trace.processes_overlap ? 0.25 : 0;
    return {.per_launch = taking_turns,
            .per_kernel = 0.004 * replays,
            .slowdown = 2 * replays,
            .most = 0.6 * spare,
            .enough = std::max(4.0, runtime)};
}

bool counts_graphs(const Trace& trace, const CountingPass& pass) {
    return std::ranges::any_of(pass.strata, [&](const Stratum& stratum) {
        return stratum.chosen && trace.launches[*stratum.chosen].is_graph;
    });
}

std::string counting_config(const Trace& trace, const CountingPass& pass, double spare,
                            bool with_graphs) {
    const double now = wall_time();
    std::string pass_config =
        fmt::format("mode count\n{}deadlines {:.3f} {:.3f}\n",
                    trace.processes_overlap ? "share\n" : "", now + 0.7 * spare, now + spare);
    if (with_graphs) pass_config += "graphs\n";
    for (const auto& [name, unless] : counters_for(pass.recipes))
        pass_config += fmt::format("counter {} {}\n", name, unless);
    for (const Stratum& stratum : pass.strata) {
        if (!stratum.chosen) continue;
        const TracedLaunch& launch = trace.launches[*stratum.chosen];
        if (launch.is_graph && !with_graphs) continue;
        pass_config += fmt::format("launch {} {} {} {:d}\n", launch.id.first, launch.id.second,
                                   launch.kernels, stratum.is_essential);
    }
    return pass_config;
}

class CuptiPasses {
public:
    explicit CuptiPasses(const PassTarget& target)
        : target_(&target), runner_(target), deadline_(steady_time() + target.time_limit) {}

    // Gives the reason if it fails.
    std::string trace() {
        for (const std::string mode : {"trace", "trace_each"}) {
            const InjectedRun run = runner_.run(mode, "mode " + mode + "\n", time_left());
            if (!run.failure.empty()) return run.failure;
            trace_ = read_trace(run.records);
            plain_seconds_ = plain_seconds_ > 0 ? plain_seconds_ : run.seconds;
            waited_for_each_ = mode == "trace_each";
            if (!trace_.problem.empty() || (!trace_.is_cut_short && trace_.untimed == 0)) break;
        }
        return fault_of(trace_, *target_);
    }

    void give_times(Counts& counts) const {
        counts.profile = tabulate_kernels(trace_);
        counts.figures.emplace_back("gpu_time", trace_.busy_seconds);
        if (waited_for_each_) {
            counts.notes.emplace_back("gpu_time",
                                      "the kernels ran one at a time, as a process ends "
                                      "without exit handlers or before its kernels do");
        }
        if (trace_.empty_graphs > 0) {
            counts.warnings.push_back(fmt::format(
                "CUPTI saw no kernel in {} of the launched CUDA graphs, so these add to no count",
                trace_.empty_graphs));
        }
    }

    // With `share` of the time that is left.
    void count(CountingPass pass, double share, Counts& counts) const {
        if (pass.recipes.empty()) return;
        const double deadline = steady_time() + share * time_left();
        pass.strata =
            choose_samples(trace_, budget_for(trace_, pass, spare_until(deadline), plain_seconds_));
        const bool has_graphs = counts_graphs(trace_, pass);
        if (std::ranges::any_of(pass.strata, &Stratum::is_essential) &&
            !run_counting(pass, deadline, has_graphs) && has_graphs) {
            // CUPTI breaks some graphs. Their kernels may have been launched by themselves too.
            const std::string failure = pass.samples.problem;
            if (run_counting(pass, deadline, false) && pass.samples.problem.empty())
                pass.samples.problem = failure;
        }
        add_estimates(trace_, pass, counts);
    }

private:
    [[nodiscard]] double time_left() const { return deadline_ - steady_time(); }

    // The time that counting may add. It leaves enough for the rest of the program to finish.
    [[nodiscard]] double spare_until(double deadline) const {
        const double limit = deadline - steady_time();
        return std::max(0.9 * limit - plain_seconds_, 0.3 * limit);
    }

    // Whether the program succeeded; if not, what was counted may be of kernels that went wrong.
    bool run_counting(CountingPass& pass, double deadline, bool with_graphs) const {
        const InjectedRun run =
            runner_.run(pass.label + (with_graphs ? "-with-graphs" : ""),
                        counting_config(trace_, pass, spare_until(deadline), with_graphs),
                        deadline - steady_time());
        pass.samples = run.failure.empty()
                           ? read_samples(run.records, counters_for(pass.recipes).size())
                           : CounterSamples{.problem = run.failure};
        return run.failure.empty();
    }

    const PassTarget* target_;
    InjectedRunner runner_;
    double deadline_;
    Trace trace_;
    double plain_seconds_ = 0;  // of the program when nothing is counted
    bool waited_for_each_ = false;
};

// Gives the reason if nothing could be measured.
std::string run_cupti_passes(const Strings& keys, const PassTarget& target, Counts& counts) {
    CountingPass bytes{"bytes"};
    CountingPass others{"counts"};
    for (const auto& key : keys) {
        if (const auto recipe = recipe_for(key))
            (recipe->needs_pass_without_replay ? bytes : others).recipes.push_back(*recipe);
    }
    if (!path_exists(injected_library())) return not_built;
    CuptiPasses passes(target);
    if (std::string reason = passes.trace(); !reason.empty()) return reason;
    passes.give_times(counts);
    passes.count(std::move(bytes), others.recipes.empty() ? 1 : 0.45, counts);
    passes.count(std::move(others), 1, counts);
    return "";
}

// The catalogue's base metrics that CUPTI can count.
Strings cupti_keys() {
    Strings keys;
    for (const CounterRecipe& recipe : counter_recipes()) keys.push_back(recipe.key);
    keys.emplace_back("gpu_time");
    return keys;
}

// This takes about a second on a node with a GPU.
std::string why_no_cupti(const Environment& environment) {
    if (!path_exists(injected_library())) return not_built;
    try {
        const CapturedProcess probe =
            capture({{helper_program("cupti"), injected_library()}, &environment}, probe_seconds);
        if (probe.outcome.succeeded()) return last_lines(trim(probe.output));
        return fmt::format("a trial of the GPU's counters {}; see whether nvidia-smi works",
                           probe.outcome.describe());
    } catch (const CannotStart& error) {
        return error.what();
    }
}

Counts count_with_cupti(const Strings& keys, const PassTarget& target) {
    const bool wants_table = target.benchmark->profiles_gpu_kernels;
    Counts counts;
    Strings wanted;
    for (const auto& key : keys) {
        if (key == "gpu_time" || recipe_for(key)) {
            wanted.push_back(key);
        } else {
            counts.reasons.emplace_back(key, "CUPTI has no such count; it gives " +
                                                 join(cupti_keys(), ", ") +
                                                 ", and the chip's own counters");
        }
    }
    for (const auto& key : table_keys()) {
        if (wants_table && !contains(wanted, key)) wanted.push_back(key);
    }
    if (wanted.empty()) return counts;

    const std::string failure = run_cupti_passes(wanted, target, counts);
    for (const auto& key : wanted) {
        if (!failure.empty()) counts.reasons.emplace_back(key, failure);
    }
    if (const std::string* reason = lookup(counts.reasons, "flop_sp");
        wants_table && reason != nullptr) {
        counts.warnings.push_back((failure.empty() ? "the table of GPU kernels lacks counts: "
                                                   : "no table of GPU kernels: ") +
                                  *reason);
    }
    if (!work_kind(*target.benchmark).computes_fp16_in_pairs &&
        !contains(target.benchmark->sources.force, "cupti"))
        withhold_fp16_count(counts);
    const auto is_unasked = [&](const auto& entry) { return !contains(keys, entry.first); };
    std::erase_if(counts.figures, is_unasked);
    std::erase_if(counts.reasons, is_unasked);
    std::erase_if(counts.notes, is_unasked);
    if (!wants_table) counts.profile.clear();
    std::ranges::stable_sort(counts.profile, std::greater(), &ProfileRow::share);
    return counts;
}

std::string why_no_kernel_table(const Source& /*source*/, const PassTarget& target,
                                const MetricRequest& request) {
    if (!target.why_no_gpu_pass.empty())
        return "there is no table of GPU kernels: cupti: " + target.why_no_gpu_pass;
    if (!request.why_excluded("cupti", "gpu_time").empty() || target.device.starts_with("opencl"))
        return "there is no table of GPU kernels: it comes from cupti, which is not in use here";
    return "";
}

}  // namespace

// Timing the kernels needs no permission for the counters.
Source cupti_source() {
    return {.names = {"cupti"},
            .why_unavailable = cached(why_no_cupti),
            .keys_without_probe = {"gpu_time"},
            .run_pass = count_with_cupti,
            .slows_the_program = true,
            .needs_cuda = true,
            .profile_option = &Benchmark::profiles_gpu_kernels,
            .why_no_profile = why_no_kernel_table};
}

}  // namespace daisyflow
