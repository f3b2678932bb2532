// `daisyflow peak` shows a processor's theoretical ceilings.
#include <fmt/core.h>

#include "base/error.h"
#include "base/units.h"
#include "cli/commands.h"
#include "cli/console_output.h"
#include "cli/views/metric_kernel_peak_lists.h"
#include "site/processor_specifications.h"
#include "workflow/file_loading.h"

namespace daisyflow::cli {
namespace {

HardwareInUse usage_of(const PeakOptions& options, const Specification& specification) {
    HardwareInUse usage;
    const char* flag = "--cores";
    try {
        if (!options.cores.empty())
            usage.cores = static_cast<int>(parse_count(
                options.cores, 1, specification.cores > 0 ? specification.cores : most_cores));
        flag = "--clock";
        if (!options.clock.empty()) usage.clock = parse_clock(options.clock);
    } catch (const InputError& error) {
        throw InputError(fmt::format("{} of {}: {}", flag, specification.name, error.what()));
    }
    return usage;
}

}  // namespace

int peak(const PeakOptions& options) {
    const Site site = require_site(".");
    const Specifications known = with_shipped(site.specifications);
    if (options.name.empty()) {
        if (!options.cores.empty() || !options.clock.empty())
            throw InputError("name a processor; `daisyflow peak` lists them");
        print(list_specifications(known, options.json));
        return exit_ok;
    }
    const Partition* partition = site.find(options.name);
    const Specification specification = require_specification(
        partition != nullptr && !partition->outfit.cpu.empty() ? partition->outfit.cpu
                                                               : options.name,
        known);
    print(list_ceilings(specification, usage_of(options, specification), options.json));
    return exit_ok;
}

}  // namespace daisyflow::cli
