#include "worker/passes.h"

#include "base/installation.h"
#include "metrics/cuda/nvml.h"
#include "metrics/region_channel.h"
#include "worker/command_line.h"
#include "worker/launcher.h"
#include "worker/peaks.h"

namespace daisyflow {
namespace {

// A wrapper cannot fall back on the shell as we do, so plain words are used only for what the
// system can start by itself.
Strings arguments_of(const Script& script) {
    Strings words = plain_words(script.text, script.environment);
    const auto program = words.empty()
                             ? std::nullopt
                             : find_program(words[0], &script.environment, script.directory);
    const std::string start =
        program ? read_if_present(script.directory / *program, 0, 4).value_or("") : "";
    return start.starts_with("#!") || start == "\177ELF" ? words
                                                         : host_shell_arguments(script.text);
}

Outcome run_wrapped(const Script& script, const PassRequest& request, const Path& folder,
                    const Start& start) {
    Launch launch{request.wrapper, &script.environment, script.directory};
    if (!request.needs_plain_words) {
        for (auto& word : arguments_of(script)) launch.arguments.push_back(std::move(word));
        return start(launch);
    }
    std::error_code is_there;
    std::filesystem::create_symlink(helper_program("launcher"), folder / "launcher", is_there);
    launch.directory = folder;
    launch.arguments.insert(launch.arguments.end(), {"./launcher", "run", "request"});
    // A wrapper may exit well without having run anything.
    return run_through_launcher(script, launch, folder / "request", start)
        .value_or(Outcome{.code = 127});
}

PassOutcome run_pass(const Rerun& rerun, const PassRequest& request, const Path& folder,
                     Execution& execution) {
    Script script = rerun.script();
    const auto switch_meter = [&](bool on) {
        if (request.meter != nullptr) on ? request.meter->start() : request.meter->stop();
    };
    std::optional<RegionChannel> channel;
    std::vector<Drain> drains;
    if (rerun.has_region) {
        channel.emplace(folder / "region", [&](bool is_inside) {
            switch_meter(is_inside);
            if (request.on_region) request.on_region(is_inside);
        });
        for (const auto& [name, value] : channel->variables()) script.environment[name] = value;
        drains.push_back(channel->drain());
    }
    for (const auto& [name, value] : request.environment) script.environment[name] = value;
    Transcripts transcripts;
    const Start start = [&](const Launch& launch) {
        if (!rerun.has_region) switch_meter(true);
        const Outcome ended = execution.rehearse(launch, request.time_limit, drains, transcripts);
        if (!rerun.has_region) switch_meter(false);
        return ended;
    };
    Outcome outcome;
    try {
        outcome = request.wrapper.empty() ? execution.run_script(script, start)
                                          : run_wrapped(script, request, folder, start);
    } catch (const CannotStart& error) {
        return {PassOutcome::End::failed, 0, error.what()};
    } catch (const Verdict& verdict) {
        return {PassOutcome::End::failed, 0, verdict.what()};
    }
    if (channel) static_cast<void>(channel->finish());
    PassOutcome pass{PassOutcome::End::succeeded, outcome.seconds, outcome.describe(),
                     transcripts.errors.text};
    if (!outcome.succeeded()) {
        pass.end = outcome.end == Outcome::End::timed_out ? PassOutcome::End::overran
                                                          : PassOutcome::End::failed;
    } else if (const std::string wrong = rerun.complaint(transcripts); !wrong.empty()) {
        pass.end = PassOutcome::End::failed;
        pass.description = "failed: " + wrong;
    }
    execution.has_failed_pass = pass.end != PassOutcome::End::succeeded;
    return pass;
}

std::vector<unsigned> cpus_of(const Rerun& rerun, TaskContext& task) {
    if (!rerun.cpus.empty()) return rerun.cpus;
    if (rerun.pinned_cores == 0) return allowed_cpus();
    std::vector<unsigned> cpus;
    for (std::size_t core = 0; core < rerun.pinned_cores; ++core)
        cpus.push_back(task.topology().cpu_of(core));
    return cpus;
}

}  // namespace

void run_passes(const Rerun& rerun, Execution& execution, Collection& collection) {
    const Benchmark& benchmark = collection.demand().benchmark();
    if (benchmark.metrics.empty() && !benchmark.profiles_functions &&
        !benchmark.profiles_gpu_kernels)
        return;
    TaskContext& task = execution.task();
    const Script example = rerun.script();
    const TemporaryFolder folder(task.log_folder());

    const double time_limit = execution.time_for_passes(benchmark.pass_timeout);
    Subject subject{
        .benchmark = &benchmark,
        .environment = &example.environment,
        .host_environment = example.stage->container.empty() ? &example.environment
                                                             : &example.stage->host_environment,
        .folder = folder.path(),
        .cpus = cpus_of(rerun, task),
        .device = rerun.device,
        .in_container = !example.stage->container.empty(),
        .has_region = rerun.has_region,
        .time_limit = time_limit,
        .shares_node = task.sources.shares_node,
        .whole_runtime = rerun.timed.seconds,
        .cpu_time = rerun.timed.cpu_seconds,
        .system_time = rerun.timed.system_seconds,
        .cache_bytes =
            task.topology().cache_bytes(cores_used(collection, rerun.pinned_cores, task)),
        .cpu_obstacle = rerun.cpu_obstacle,
        .gpu_obstacle = rerun.gpu_obstacle};
    if (rerun.gpus) {
        subject.make_gpu_meter = [&] {
            auto meter = make_nvml_meter(*rerun.gpus);
            execution.spare_children();
            return meter;
        };
    }
    Profiles profiles = task.sources.run_passes(subject, collection,
                                                [&](const PassRequest& request, const Path& own) {
                                                    return run_pass(rerun, request, own, execution);
                                                });
    if (time_limit < benchmark.pass_timeout)
        collection.replace_advice("raise 'pass_timeout'", execution.why_passes_are_cut());
    execution.result().functions = std::move(profiles.functions);
    execution.result().gpu_kernels = std::move(profiles.gpu_kernels);
}

}  // namespace daisyflow
