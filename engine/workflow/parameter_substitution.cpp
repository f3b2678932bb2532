#include "workflow/parameter_substitution.h"

#include "base/units.h"
#include "model/kernel_catalogue.h"
#include "model/variable_expansion.h"

namespace daisyflow {
namespace {

constexpr int most_threads = 32'000;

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

int resolve_threads(const BenchmarkDefinition& definition, const Case& one,
                    Diagnostics& diagnostics) {
    int count = 0;
    if (const auto& threads = definition.threads) {
        diagnostics.attempt(threads->position, [&] {
            count = static_cast<int>(
                parse_count(expand_parameters(threads->text, one.parameters), 1, most_threads));
        });
    }
    return count;
}

}  // namespace daisyflow
