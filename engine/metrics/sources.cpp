#include "metrics/sources.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/time.h"
#include "metrics/counted/callgrind.h"
#include "metrics/cuda/cupti.h"
#include "metrics/cuda/nvml.h"
#include "metrics/perf.h"
#include "metrics/rapl.h"
#include "metrics/thermal.h"

namespace daisyflow {
namespace {

// What decides which tools and which GPUs a program finds.
std::string surroundings_of(const Environment& environment) {
    const Resolver known = resolver_for(environment);
    return known("PATH").value_or("") + '\n' + known("CUDA_VISIBLE_DEVICES").value_or("all");
}

// Why a source cannot measure this program, on any node; empty if it can.
std::string obstacle_to(const SourceKind& source, const Subject& subject) {
    constexpr const char* print_it = "have the program print the count, and use 'extract'";
    const bool is_kernel = !subject.benchmark->kernel.empty();
    const std::string& known = source.is_for_gpus ? subject.gpu_obstacle : subject.cpu_obstacle;
    if (!known.empty()) return known;
    if (subject.time_limit <= 0) return "no time was left for its pass; raise 'pass_timeout'";
    if (source.name == "nvml") return "";
    if (source.is_for_gpus && subject.device.starts_with("opencl"))
        return "it counts CUDA programs only; use 'device: cuda'";
    if (!source.is_for_gpus && subject.in_container)
        return fmt::format("it does not reach into a container; {}", print_it);
    if (source.name == "perf") return "";
    if (subject.benchmark->fixed_time && source.name != "likwid")
        return fmt::format(
            "its pass is slower, and a program with 'fixed_time' then does less work; {}",
            print_it);
    if (!subject.has_region || source.is_for_gpus) return "";
    if (!is_kernel)
        return fmt::format("it cannot keep to the region of 'control'; remove that, or {}",
                           print_it);
    if (source.name == "likwid" && subject.device == "cpu") return "";
    return "it cannot keep to a kernel's measured loop";
}

class Passes {
public:
    Passes(NodeSources& node, const Subject& subject, Collection& collection, const PassRunner& run)
        : node_(node),
          subject_(subject),
          run_(run),
          collection_(collection),
          deadline_(steady_time() + subject.time_limit) {}

    // Valgrind comes last, since it may take all the time that there is.
    Profiles run() && {
        explain_meter("rapl");
        explain_meter("nvml");
        sample_gpus();
        count_on_gpu();
        if (const Strings keys = missing({"likwid"}, {"counted", "modelled"}); !keys.empty())
            file("likwid", keys,
                 node_.likwid(*subject_.environment).count(keys, subject_for("likwid")));
        if (subject_.benchmark->profiles_functions) profile();
        if (const Strings keys = missing({"counted", "modelled"}, {}); !keys.empty()) {
            const Counts counts = count_with_callgrind(keys, subject_for("counted"));
            file("counted", keys, counts);
            file("modelled", keys, counts);
        }
        return std::move(profiles_);
    }

private:
    [[nodiscard]] const Demand& demand() const { return collection_.demand(); }

    [[nodiscard]] Subject subject_for(const std::string& source) const {
        Subject subject = subject_;
        subject.folder /= source;
        subject.time_limit = deadline_ - steady_time();
        subject.run = [this, folder = subject.folder](const PassRequest& request) {
            return run_(request, folder);
        };
        make_directories(subject.folder);
        return subject;
    }

    [[nodiscard]] std::string why_not(const std::string& source, bool needs_counters = true) {
        Subject now = subject_;
        now.time_limit = deadline_ - steady_time();
        const std::string obstacle = obstacle_to(source_kind(source), now);
        return obstacle.empty() && needs_counters
                   ? node_.why_not(source, *subject_.host_environment)
                   : obstacle;
    }

    // A kernel's own timing of its clock gives way to a counter.
    [[nodiscard]] bool is_settled(const std::string& key) const {
        const Metric* metric = collection_.find(key);
        return metric != nullptr &&
               (metric->source != "clock" || (key != "cycles" && key != "frequency"));
    }

    void explain_meter(const std::string& source) {
        for (const auto& key : subject_.benchmark->metrics) {
            for (const auto& amount : amounts_behind(key)) {
                const std::string objection = demand().objection(source, amount);
                if (demand().suits(source_kind(source), amount) && !objection.empty())
                    collection_.explain(amount, fmt::format("{}: {}", source, objection));
            }
        }
    }

    // Whether one of the sources is to be asked for the amount; notes why each other one is not.
    [[nodiscard]] bool can_give(const Strings& sources, const std::string& amount) {
        return std::ranges::any_of(sources, [&](const std::string& source) {
            if (!demand().suits(source_kind(source), amount)) return false;
            std::string reason = demand().objection(source, amount);
            if (reason.empty()) reason = why_not(source, without_device(amount) != "gpu_time");
            if (!reason.empty()) collection_.explain(amount, fmt::format("{}: {}", source, reason));
            return reason.empty();
        });
    }

    // The amounts to ask of these sources. Half of a quotient is not worth a pass, unless one of
    // the `later` sources may give the other half.
    [[nodiscard]] Strings missing(const Strings& sources, const Strings& later) {
        Strings amounts;
        for (const auto& key : subject_.benchmark->metrics) {
            if (is_settled(key)) continue;
            Strings useful;
            bool can_be_whole = true;
            for (const auto& amount : amounts_behind(key)) {
                if (is_settled(amount)) continue;
                if (can_give(sources, amount)) {
                    useful.push_back(amount);
                    continue;
                }
                const auto suits = [&](const auto& source) {
                    return demand().suits(source_kind(source), amount);
                };
                can_be_whole = can_be_whole && (collection_.find(amount) != nullptr ||
                                                std::ranges::any_of(later, suits));
            }
            for (const auto& amount : useful) {
                if (can_be_whole && !contains(amounts, amount)) amounts.push_back(amount);
            }
        }
        return amounts;
    }

    void file(const std::string& source, const Strings& amounts, const Counts& counts) {
        for (const auto& amount : amounts) {
            if (!demand().suits(source_kind(source), amount)) continue;
            const std::string_view name = without_device(amount);
            std::string notes;
            for (const auto& [key, note] : counts.notes) {
                if (key == name) add_note(notes, note);
            }
            if (const double* value = lookup(counts.figures, name)) {
                collection_.set(amount, *value, source, notes, contains(counts.sampled, name));
            } else if (const std::string* reason = lookup(counts.reasons, name)) {
                collection_.explain(amount, fmt::format("{}: {}", source, *reason));
            }
        }
        for (const auto& warning : counts.warnings) collection_.warn(warning);
    }

    // What a kernel's sensors gave in its timed repetitions stays.
    void sample_gpus() {
        if (!subject_.make_gpu_meter || missing({"nvml"}, {}).empty()) return;
        Reading reading = sample_with_nvml(subject_for("nvml"));
        const auto is_there = [&](const auto& one) {
            return demand().runs_on_gpu() && collection_.find(one.first) != nullptr;
        };
        std::erase_if(reading.notes, is_there);
        std::erase_if(reading.figures, is_there);
        collection_.add(reading);
    }

    void count_on_gpu() {
        const Strings amounts = missing({"cupti"}, {});
        const bool wants_table = subject_.benchmark->profiles_gpu_kernels;
        if (amounts.empty() && !wants_table) return;
        if (!subject_.gpu_obstacle.empty()) {
            collection_.warn("there is no table of GPU kernels: cupti: " + subject_.gpu_obstacle);
            return;
        }
        if (amounts.empty() && (!demand().objection("cupti", "gpu_time").empty() ||
                                subject_.device.starts_with("opencl"))) {
            collection_.warn(
                "there is no table of GPU kernels: it comes from cupti, which is not in use here");
            return;
        }
        Strings names;
        for (const auto& amount : amounts) {
            if (!contains(names, without_device(amount)))
                names.emplace_back(without_device(amount));
        }
        Counts counts = count_with_cupti(names, subject_for("cupti"));
        file("cupti", amounts, counts);
        profiles_.gpu_kernels = std::move(counts.profile);
    }

    void profile() {
        if (const std::string reason = why_not("perf"); !reason.empty()) {
            collection_.warn("there are no top functions: perf: " + reason);
            return;
        }
        Counts counts = profile_with_perf(subject_for("perf"));
        file("perf", {}, counts);
        profiles_.functions = std::move(counts.profile);
    }

    NodeSources& node_;
    const Subject& subject_;
    const PassRunner& run_;
    Collection& collection_;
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
    const auto [place, fresh] = verdicts_.try_emplace(source + surroundings_of(environment));
    if (!fresh) return place->second;
    if (source == "counted") place->second = why_no_callgrind(environment);
    if (source == "cupti") place->second = why_no_cupti(environment);
    if (source == "nvml") place->second = why_no_nvml();
    if (source == "perf") place->second = why_no_perf(environment);
    if (source == "rapl") place->second = why_no_rapl();
    if (source == "thermal") place->second = CpuHeat().why_not();
    return place->second;
}

Profiles NodeSources::run_passes(const Subject& subject, Collection& collection,
                                 const PassRunner& run) {
    return Passes(*this, subject, collection, run).run();
}

}  // namespace daisyflow
