#include "metrics/source_selection.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/time.h"
#include "metrics/counted/callgrind_runner.h"
#include "metrics/cpu_temperature.h"
#include "metrics/cuda/cupti_source.h"
#include "metrics/cuda/nvml_source.h"
#include "metrics/perf_profile.h"
#include "metrics/rapl_energy.h"
#include "model/work_kind.h"

namespace daisyflow {
namespace {

// What decides which tools and which GPUs a program finds.
std::string surroundings_of(const Environment& environment) {
    const Resolver known = resolver_for(environment);
    return known("PATH").value_or("") + '\n' + known("CUDA_VISIBLE_DEVICES").value_or("all");
}

// Why a source cannot measure this program, on any node; empty if it can.
std::string why_unsuitable(const SourceKind& source, const PassTarget& target) {
    constexpr const char* print_it = "have the program print the count, and use 'extract'";
    const std::string& known = source.is_for_gpus ? target.why_no_gpu_pass : target.why_no_cpu_pass;
    if (!known.empty()) return known;
    if (target.time_limit <= 0) return "no time was left for its pass; raise 'pass_timeout'";
    if (source.name == "nvml") return "";
    if (source.is_for_gpus && target.device.starts_with("opencl"))
        return "it counts CUDA programs only; use 'device: cuda'";
    if (!source.is_for_gpus && target.in_container)
        return fmt::format("it does not reach into a container; {}", print_it);
    if (source.name == "perf") return "";
    if (target.benchmark->fixed_time && source.name != "likwid")
        return fmt::format(
            "its pass is slower, and a program with 'fixed_time' then does less work; {}",
            print_it);
    if (!target.has_region || source.is_for_gpus) return "";
    if (!work_kind(*target.benchmark).has_builtin_region)
        return fmt::format("it cannot keep to the region of 'control'; remove that, or {}",
                           print_it);
    if (source.name == "likwid" && target.device == "cpu") return "";
    return "it cannot keep to a kernel's measured loop";
}

class Passes {
public:
    Passes(NodeSources& node, const PassTarget& target, MetricCollector& collector,
           const PassRunner& run)
        : node_(node),
          target_(target),
          run_(run),
          collector_(collector),
          deadline_(steady_time() + target.time_limit) {}

    // Valgrind comes last, since it may take all the time that there is.
    Profiles run() && {
        explain_meter("rapl");
        explain_meter("nvml");
        sample_gpus();
        count_on_gpu();
        if (const Strings keys = missing({"likwid"}, {"counted", "modelled"}); !keys.empty())
            file("likwid", keys,
                 node_.likwid(*target_.environment).count(keys, subject_for("likwid")));
        if (target_.benchmark->profiles_functions) profile();
        if (const Strings keys = missing({"counted", "modelled"}, {}); !keys.empty()) {
            const Counts counts = count_with_callgrind(keys, subject_for("counted"));
            file("counted", keys, counts);
            file("modelled", keys, counts);
        }
        return std::move(profiles_);
    }

private:
    [[nodiscard]] const MetricRequest& metric_request() const {
        return collector_.metric_request();
    }

    [[nodiscard]] PassTarget subject_for(const std::string& source) const {
        PassTarget target = target_;
        target.folder /= source;
        target.time_limit = deadline_ - steady_time();
        target.run = [this, folder = target.folder](const PassRequest& request) {
            return run_(request, folder);
        };
        make_directories(target.folder);
        return target;
    }

    [[nodiscard]] std::string why_not(const std::string& source, bool needs_counters = true) {
        PassTarget now = target_;
        now.time_limit = deadline_ - steady_time();
        const std::string obstacle = why_unsuitable(source_kind(source), now);
        return obstacle.empty() && needs_counters ? node_.why_not(source, *target_.host_environment)
                                                  : obstacle;
    }

    // A kernel's own timing of its clock gives way to a counter.
    [[nodiscard]] bool is_settled(const std::string& key) const {
        const Metric* metric = collector_.find(key);
        return metric != nullptr &&
               (metric->source != "clock" || (key != "cycles" && key != "frequency"));
    }

    void explain_meter(const std::string& source) {
        for (const auto& key : target_.benchmark->metrics) {
            for (const auto& base_metric : base_metrics_of(key)) {
                const std::string why_excluded = metric_request().why_excluded(source, base_metric);
                if (metric_request().can_measure(source_kind(source), base_metric) &&
                    !why_excluded.empty())
                    collector_.explain(base_metric, fmt::format("{}: {}", source, why_excluded));
            }
        }
    }

    // Whether one of the sources is to be asked for the amount; notes why each other one is not.
    [[nodiscard]] bool can_give(const Strings& sources, const std::string& base_metric) {
        return std::ranges::any_of(sources, [&](const std::string& source) {
            if (!metric_request().can_measure(source_kind(source), base_metric)) return false;
            std::string reason = metric_request().why_excluded(source, base_metric);
            if (reason.empty()) reason = why_not(source, without_device(base_metric) != "gpu_time");
            if (!reason.empty())
                collector_.explain(base_metric, fmt::format("{}: {}", source, reason));
            return reason.empty();
        });
    }

    // The amounts to ask of these sources. Half of a quotient is not worth a pass, unless one of
    // the `later` sources may give the other half.
    [[nodiscard]] Strings missing(const Strings& sources, const Strings& later) {
        Strings base_metrics;
        for (const auto& key : target_.benchmark->metrics) {
            if (is_settled(key)) continue;
            Strings useful;
            bool can_be_whole = true;
            for (const auto& base_metric : base_metrics_of(key)) {
                if (is_settled(base_metric)) continue;
                if (can_give(sources, base_metric)) {
                    useful.push_back(base_metric);
                    continue;
                }
                const auto can_measure = [&](const auto& source) {
                    return metric_request().can_measure(source_kind(source), base_metric);
                };
                can_be_whole = can_be_whole && (collector_.find(base_metric) != nullptr ||
                                                std::ranges::any_of(later, can_measure));
            }
            for (const auto& base_metric : useful) {
                if (can_be_whole && !contains(base_metrics, base_metric))
                    base_metrics.push_back(base_metric);
            }
        }
        return base_metrics;
    }

    void file(const std::string& source, const Strings& base_metrics, const Counts& counts) {
        for (const auto& base_metric : base_metrics) {
            if (!metric_request().can_measure(source_kind(source), base_metric)) continue;
            const std::string_view name = without_device(base_metric);
            std::string notes;
            for (const auto& [key, note] : counts.notes) {
                if (key == name) add_note(notes, note);
            }
            if (const double* value = lookup(counts.figures, name)) {
                collector_.set(base_metric, *value, source, notes, contains(counts.sampled, name));
            } else if (const std::string* reason = lookup(counts.reasons, name)) {
                collector_.explain(base_metric, fmt::format("{}: {}", source, *reason));
            }
        }
        for (const auto& warning : counts.warnings) collector_.warn(warning);
    }

    // What a kernel's sensors gave in its timed repetitions stays.
    void sample_gpus() {
        if (!target_.make_gpu_meter || missing({"nvml"}, {}).empty()) return;
        Reading reading = sample_with_nvml(subject_for("nvml"));
        const auto is_there = [&](const auto& one) {
            return metric_request().runs_on_gpu() && collector_.find(one.first) != nullptr;
        };
        std::erase_if(reading.notes, is_there);
        std::erase_if(reading.figures, is_there);
        collector_.add(reading);
    }

    void count_on_gpu() {
        const Strings base_metrics = missing({"cupti"}, {});
        const bool wants_table = target_.benchmark->profiles_gpu_kernels;
        if (base_metrics.empty() && !wants_table) return;
        if (!target_.why_no_gpu_pass.empty()) {
            collector_.warn("there is no table of GPU kernels: cupti: " + target_.why_no_gpu_pass);
            return;
        }
        if (base_metrics.empty() && (!metric_request().why_excluded("cupti", "gpu_time").empty() ||
                                     target_.device.starts_with("opencl"))) {
            collector_.warn(
                "there is no table of GPU kernels: it comes from cupti, which is not in use here");
            return;
        }
        Strings names;
        for (const auto& base_metric : base_metrics) {
            if (!contains(names, without_device(base_metric)))
                names.emplace_back(without_device(base_metric));
        }
        Counts counts = count_with_cupti(names, subject_for("cupti"));
        file("cupti", base_metrics, counts);
        profiles_.gpu_kernels = std::move(counts.profile);
    }

    void profile() {
        if (const std::string reason = why_not("perf"); !reason.empty()) {
            collector_.warn("there are no top functions: perf: " + reason);
            return;
        }
        Counts counts = profile_with_perf(subject_for("perf"));
        file("perf", {}, counts);
        profiles_.functions = std::move(counts.profile);
    }

    NodeSources& node_;
    const PassTarget& target_;
    const PassRunner& run_;
    MetricCollector& collector_;
    double deadline_;
    Profiles profiles_;
};

}  // namespace

Likwid& NodeSources::likwid(const Environment& environment) {
    return likwids_.try_emplace(surroundings_of(environment), environment, shares_node)
        .first->second;
}

const std::string& NodeSources::why_not(const std::string& source, const Environment& environment) {
    if (source == "likwid") return likwid(environment).why_not();
    if (source == "modelled") return why_not("counted", environment);
    const auto [place, fresh] = probe_results_.try_emplace(source + surroundings_of(environment));
    if (!fresh) return place->second;
    if (source == "counted") place->second = why_no_callgrind(environment);
    if (source == "cupti") place->second = why_no_cupti(environment);
    if (source == "nvml") place->second = why_no_nvml();
    if (source == "perf") place->second = why_no_perf(environment);
    if (source == "rapl") place->second = why_no_rapl();
    if (source == "thermal") place->second = CpuThermalSensors().why_not();
    return place->second;
}

Profiles NodeSources::run_passes(const PassTarget& target, MetricCollector& collector,
                                 const PassRunner& run) {
    return Passes(*this, target, collector, run).run();
}

}  // namespace daisyflow
