#include "worker/command_case.h"

#include <fmt/core.h>

#include "analysis/statistics.h"
#include "base/time.h"
#include "metrics/cuda/nvml.h"
#include "metrics/cuda/nvml_samples.h"
#include "metrics/output.h"
#include "metrics/rapl.h"
#include "model/kernel_catalogue.h"
#include "worker/command_gpus.h"
#include "worker/output_reader.h"
#include "worker/passes.h"
#include "worker/peaks.h"
#include "worker/repetition.h"
#include "workflow/variables.h"

namespace daisyflow {
namespace {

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
        repeat(gpus);
        if (has_ranks_) {
            warn_of_ranks();
        } else {
            rerun(cores);
        }
        for (const auto& warning : collection_.warnings()) execution_.warn(warning);
        return conclude_part(collection_, cores, gpus.peaks, execution_.task());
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
        meters.push_back(make_nvml_meter(gpus.pci));
        execution_.spare_children();
        return meters;
    }

    void repeat(const CommandGpus& gpus) {
        for (int number = 1; number <= benchmark_.warmup; ++number) {
            const Script script = script_for(fmt::format("warmup-{}", number));
            const Files files = output_.guard_files(script);
            static_cast<void>(time_command(script, has_region_, {}, nullptr, execution_));
        }
        const Meters meters = make_meters(gpus);
        const double start = steady_time();
        for (int number = 1; wants_another(collection_.leading_samples(), benchmark_.measurements,
                                           steady_time() - start, execution_.time_left());
             ++number)
            measure(script_for(std::to_string(number)), meters);
    }

    void measure(const Script& script, const Meters& meters) {
        const Files files = output_.guard_files(script);
        Transcripts transcripts;
        const auto repetition =
            time_command(script, has_region_, meters,
                         output_.needs_output() ? &transcripts : nullptr, execution_);
        if (!repetition) return;
        output_.check(transcripts);
        collection_.add("runtime", repetition->runtime, "clock");
        for (const auto& [name, value] : output_.figures(script, transcripts, files))
            collection_.add(name, value, "output");
        for (const Reading& reading : repetition->readings) collection_.add(reading);
        last_ = repetition->whole;
    }

    void rerun(std::size_t cores) {
        int number = 0;
        Files files;
        const auto script = [&] {
            Script next = script_for(fmt::format("pass-{}", number++));
            files.clear();
            files = output_.guard_files(next);
            return next;
        };
        const auto complaint = [this](Transcripts& printed) -> std::string {
            try {
                output_.check(printed);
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
                    .timed = last_},
                   execution_, collection_);
    }

    void warn_of_ranks() {
        if (benchmark_.control)
            execution_.warn(
                "'control' is not acted on with several ranks: the whole command is measured");
        if (benchmark_.profiles_functions || benchmark_.profiles_gpu_kernels)
            execution_.warn(
                "there is no profile of a command with several ranks; profile it with one");
    }

    CaseScripts& scripts_;
    const Benchmark& benchmark_;
    Execution& execution_;
    std::string device_;
    Collection collection_;
    OutputReader output_;
    bool has_ranks_;
    bool has_region_;
    Outcome last_;
};

}  // namespace

Part measure_command(CaseScripts& scripts, Execution& execution) {
    return Repeater(scripts, execution).run();
}

}  // namespace daisyflow
