#include "workflow/parameter_substitution.h"

#include <fmt/core.h>

#include "base/units.h"
#include "model/kernel_catalogue.h"
#include "model/variable_expansion.h"
#include "model/work_kind.h"
#include "workflow/slurm_resources_reader.h"

namespace daisyflow {
namespace {

constexpr int most_threads = 32'000;

void apply_placement(const BenchmarkDefinition& definition, Placement placement,
                     Resources& resources, Diagnostics& diagnostics) {
    if (placement == Placement::any) return;
    const int count = placement == Placement::pairs ? 2 : 1;
    if (resources.nodes > 0 && resources.nodes != count) {
        diagnostics.error(
            lookup(definition.slurm, "nodes")->position,
            fmt::format("this benchmark runs on {}; remove this{}",
                        count == 1 ? "each node by itself" : "pairs of nodes",
                        resources.nodes == 2 ? ", and write 'nodes: pairs' beside 'slurm'" : ""));
    }
    if (resources.tasks > 0 && resources.tasks < count) {
        diagnostics.error(
            lookup(definition.slurm, "tasks")->position,
            "one task cannot fill a pair; 'tasks' counts the ranks of both nodes together");
    }
    if (count > 1 || resources.tasks > 0) resources.nodes = count;
}

}  // namespace

std::string resolve_device(const BenchmarkDefinition& definition, const Case& one,
                           Diagnostics& diagnostics) {
    std::string device = "cpu";
    const auto value_of = [&](const Located& text) {
        return expand_parameters(text.text, one.parameters);
    };
    if (const auto& own = definition.device)
        diagnostics.attempt(own->position,
                            [&] { device = canonical_command_device(value_of(*own)); });
    const KernelKind* kernel = find_kernel_kind(definition.benchmark.kernel);
    if (kernel == nullptr) return device;
    Pairs options;
    const auto add = [&](const std::string& name, const Located& text) {
        diagnostics.attempt(text.position, [&] {
            options.emplace_back(name,
                                 canonical_option(*kernel->find_option(name), value_of(text)));
        });
    };
    for (const auto& [name, text] : definition.with) add(name, text);
    if (options.size() == definition.with.size())
        diagnostics.attempt(definition.position, [&] { check_combination(*kernel, options); });
    if (const std::string* duration = lookup(options, "duration");
        duration != nullptr && parse_number(*duration) >= definition.benchmark.timeout)
        diagnostics.error(lookup(definition.with, "duration")->position,
                          "the case would time out before this is over; set a longer 'timeout'");
    const std::string* given = lookup(options, "device");
    return given != nullptr ? *given : kernel->find_option("device")->fallback;
}

Resources resolve_case_values(const BenchmarkDefinition& definition, Placement placement, Case& one,
                              Diagnostics& diagnostics) {
    Resources resources = resolve_resources(definition.slurm, one.parameters, diagnostics);
    if (!work_kind(definition.benchmark).allows_ranks && resources.has_ranks()) {
        diagnostics.error(
            definition.position,
            "a kernel is one process on one node; give it 'slurm: {nodes: 1, tasks: 1}'");
    }
    apply_placement(definition, placement, resources, diagnostics);
    if (!definition.threads) return resources;
    const Located& threads = *definition.threads;
    diagnostics.attempt(threads.position, [&] {
        one.threads = static_cast<int>(
            parse_count(expand_parameters(threads.text, one.parameters), 1, most_threads));
        if (resources.cpus == 0 || one.threads <= resources.cpus) return;
        throw InputError(
            fmt::format("{} threads do not fit in 'cpus: {}'; raise that, or remove it",
                        one.threads, resources.cpus));
    });
    if (resources.cpus == 0 && (!resources.exclusive || resources.has_ranks()))
        resources.cpus = one.threads;
    return resources;
}

}  // namespace daisyflow
