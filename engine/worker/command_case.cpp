#include "worker/command_case.h"

#include <fmt/core.h>

#include <cmath>

#include "analysis/statistics.h"
#include "base/time.h"
#include "base/units.h"
#include "metrics/cuda/nvml.h"
#include "metrics/cuda/nvml_samples.h"
#include "metrics/output.h"
#include "metrics/rapl.h"
#include "model/kernel_catalogue.h"
#include "worker/command_gpus.h"
#include "worker/figure_notes.h"
#include "worker/output_reader.h"
#include "worker/passes.h"
#include "worker/peaks.h"
#include "worker/rank_copies.h"
#include "worker/repetition.h"
#include "worker/reused_work.h"
#include "workflow/variables.h"

namespace daisyflow {
namespace {

struct Sample {
    Repetition repetition;
    Named<double> figures;
    std::string complaint;  // what is wrong with its output
};

class Repeater {
public:
    Repeater(CaseScripts& scripts, Execution& execution)
        : scripts_(scripts),
          benchmark_(scripts.benchmark()),
          execution_(execution),
          device_(benchmark_.device.empty() ? "cpu"
                                            : canonical_command_device(expand_parameters(
                                                  benchmark_.device, scripts.one().parameters))),
          collection_(benchmark_, execution.task().source_choice(benchmark_), device_ != "cpu"),
          output_(scripts, execution),
          launchers_(execution),
          reuse_(scripts, execution),
          has_ranks_(execution.task().resources().has_ranks()),
          has_region_(benchmark_.control && !has_ranks_) {}

    Part run() {
        // Ranks are placed by their launcher.
        const auto cores = static_cast<std::size_t>(has_ranks_ ? 0 : scripts_.one().threads);
        execution_.pin_to(cores);
        if (cores > 0) collection_.circumstances.emplace_back("threads", std::to_string(cores));
        const bool has_gpus = !has_ranks_ && collection_.demand().concerns_gpu();
        const CommandGpus gpus =
            has_gpus ? gpus_of_command(script_for("gpus").environment, execution_.task())
                     : CommandGpus();
        for (const auto& fact : gpus.circumstances) collection_.circumstances.push_back(fact);
        if (!gpus.why_none.empty())
            execution_.warn("the command may not have run on a GPU: " + gpus.why_none);
        repeat(make_meters(gpus));
        if (has_ranks_) {
            warn_of_ranks();
        } else {
            count(cores);
        }
        notes_.add_to_all(reused_.note);
        notes_.add_to_all(reuse_.across_cases(reused_));
        for (const auto& warning : collection_.warnings()) execution_.warn(warning);
        Part part = conclude_part(collection_, cores, gpus.peaks, execution_.task());
        for (Metric& metric : part.metrics) {
            if (const std::string* note = lookup(rank_copies_, metric.key))
                metric.note += (metric.note.empty() ? "" : "; ") + *note;
        }
        notes_.write(collection_, part.metrics);
        output_.add_printed_units(part.metrics);
        return part;
    }

private:
    using Files = OutputReader::Files;

    [[nodiscard]] Script script_for(const std::string& occasion) {
        Script script = scripts_.make(benchmark_.command, occasion);
        if (std::string only = only_visible(device_, script.environment); !only.empty())
            script.environment["CUDA_VISIBLE_DEVICES"] = std::move(only);
        return script;
    }

    [[nodiscard]] Meters make_meters(const CommandGpus& gpus) {
        Meters meters;
        if (has_ranks_) return meters;
        if (collection_.demand().wants_meter("rapl")) meters.push_back(make_rapl_meter());
        if (!collection_.demand().wants_meter("nvml")) return meters;
        if (gpus.are_unknown) {
            collection_.add(no_nvml_reading(gpus.why_none));
            return meters;
        }
        meters.push_back(make_throttling_meter(gpus.pci));
        sampled_gpus_ = gpus.pci;
        execution_.spare_children();
        return meters;
    }

    // A warm-up is read like any repetition, since it may turn out to have done all the work.
    std::optional<Sample> run_once(const std::string& occasion, const Meters& meters) {
        const Script script = script_for(occasion);
        const Files files = output_.guard_files(script);
        Transcripts transcripts;
        reuse_.begin(script);
        const auto repetition =
            time_command(script, has_region_, meters,
                         output_.needs_output() ? &transcripts : nullptr, launchers_, execution_);
        if (!repetition) return std::nullopt;
        reuse_.add(repetition->runtime);
        // A printed failure counts like an exit status, so in a warm-up too.
        output_.check_forbidden(transcripts);
        Sample sample{*repetition};
        try {
            output_.check_required(transcripts);
            sample.figures = output_.figures(script, transcripts, files);
            if (!first_)
                rank_copies_ = notes_on_rank_copies(benchmark_, *repetition, transcripts, files);
        } catch (const BadOutput& error) {
            sample.complaint = with_ranks_as_cause(error.what(), *repetition);
        }
        if (!first_) first_ = sample;
        return sample;
    }

    void repeat(const Meters& meters) {
        const Collection without_samples = collection_;
        for (int number = 1; number <= benchmark_.warmup; ++number)
            run_once(fmt::format("warmup-{}", number), meters);
        const double start = steady_time();
        const auto wants_more = [&](double time_left) {
            return wants_another(collection_.leading_samples(), benchmark_.measurements,
                                 steady_time() - start, time_left);
        };
        std::string complaint;
        for (int number = 1; complaint.empty() && wants_more(execution_.time_left()); ++number) {
            const auto sample = run_once(std::to_string(number), meters);
            if (sample) complaint = sample->complaint;
            if (sample && complaint.empty()) collect(*sample);
        }
        if (wants_more(INFINITY))
            notes_.add_to_all("the timeout ended the repetitions before the median was stable");
        // A repetition that finds its work done may well print no figures.
        reused_ = reuse_.within_case();
        if (reused_.only_first_counts) {
            collection_ = without_samples;
            notes_ = {};
            collect(*first_);
            complaint = first_->complaint;
        }
        if (!complaint.empty()) throw BadOutput(complaint);
    }

    void collect(const Sample& sample) {
        last_ = sample.repetition;
        collection_.add("runtime", last_.runtime, "clock");
        for (const auto& [name, value] : sample.figures) collection_.add(name, value, "output");
        for (const Reading& reading : last_.readings) collection_.add(reading);
        for (const auto& [key, note] : last_.notes) notes_.add(key, note);
        if (last_.excludes_launcher && !last_.keeps_launch_time && !has_region_)
            assign(collection_.circumstances, "runtime_excludes", last_.launcher);
    }

    // After a single repetition, only the passes can show that later runs find the work done.
    void count(std::size_t cores) {
        const Collection uncounted = collection_;
        const double start = wall_time();
        if (!rerun(cores) || !reuse_.doubts_passes(start) ||
            execution_.time_left() < 2 * last_.whole.seconds)
            return;
        try {
            run_once("check", {});
        } catch (const Verdict&) {
            return;  // like a pass that fails, this leaves the timings standing
        }
        reused_ = reuse_.within_case();
        if (!reused_.only_first_counts) return;
        collection_ = uncounted;
        rerun(cores);
    }

    // Whether there was a pass.
    bool rerun(std::size_t cores) {
        int number = 0;
        bool has_run = false;
        Files files;
        const auto script = [&] {
            Script next = script_for(fmt::format("pass-{}", number++));
            files.clear();
            files = output_.guard_files(next);
            return next;
        };
        const auto complaint = [&](Transcripts& printed) -> std::string {
            has_run = true;
            try {
                output_.check_forbidden(printed);
                output_.check_required(printed);
                return "";
            } catch (const BadOutput& error) {
                return error.what();
            }
        };
        run_passes({.script = script,
                    .complaint = complaint,
                    .device = api_of(device_),
                    .pinned_cores = cores,
                    .has_region = has_region_,
                    .timed = last_.whole,
                    .cpu_obstacle = obstacle_to_passes(false),
                    .gpu_obstacle = obstacle_to_passes(true),
                    .gpus = sampled_gpus_},
                   execution_, collection_);
        return has_run;
    }

    // A GPU's counters are read inside the program, so a launcher of one rank does not enter them.
    [[nodiscard]] std::string obstacle_to_passes(bool on_gpu) const {
        if (reused_.only_first_counts) {
            return "its pass would find the work done; have the command write its results to "
                   "$DAISYFLOW_OUTPUT";
        }
        if (last_.launcher.empty() || (on_gpu && last_.ranks <= 1)) return "";
        return fmt::format(
            "it would measure the launcher, {}; start one rank without it, or have the program "
            "print the count, and use 'extract'",
            last_.launcher);
    }

    void warn_of_ranks() {
        if (benchmark_.control) {
            execution_.warn(
                "'control' is not acted on with several ranks: the whole command is measured");
            notes_.add("runtime", "the time is that of the whole command, not of its region");
        }
        if (benchmark_.profiles_functions || benchmark_.profiles_gpu_kernels)
            execution_.warn(
                "there is no profile of a command with several ranks; profile it with one, started "
                "without a launcher");
    }

    CaseScripts& scripts_;
    const Benchmark& benchmark_;
    Execution& execution_;
    std::string device_;
    Collection collection_;
    OutputReader output_;
    RankLaunchers launchers_;
    ReusedWork reuse_;
    ReusedWork::Finding reused_;
    FigureNotes notes_;
    Pairs rank_copies_;  // notes, by figure
    bool has_ranks_;
    bool has_region_;
    std::optional<Sample> first_;
    Repetition last_;
    std::optional<Strings> sampled_gpus_;
};

}  // namespace

Part measure_command(CaseScripts& scripts, Execution& execution) {
    return Repeater(scripts, execution).run();
}

}  // namespace daisyflow
