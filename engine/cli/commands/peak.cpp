// `daisyflow peak` shows a processor's theoretical ceilings.
#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/commands.h"
#include "cli/console_output.h"
#include "hardware/theoretical_ceilings.h"
#include "report/json_values.h"
#include "report/text_table.h"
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

std::string kind_of(const Specification& one) {
    if (one.is_gpu) return "gpu";
    return one.clock > 0 ? "cpu" : "design";
}

std::string list_specifications(const Specifications& known, bool as_json) {
    Json json{{"specifications", Json::array()}};
    std::vector<Strings> rows;
    for (const Specification& one : known) {
        rows.push_back({one.name, kind_of(one)});
        json["specifications"].push_back(
            {{"name", one.name}, {"kind", kind_of(one)}, {"source", one.source}});
    }
    return as_json ? json_line(json) + '\n' : format_table({{"name", Cell::key}, {"kind"}}, rows);
}

std::string list_ceilings(const Specification& specification, const HardwareInUse& usage,
                          bool as_json) {
    const int cores = usage.cores > 0 ? usage.cores : std::max(1, specification.cores);
    Json json{{"name", specification.name},
              {"kind", kind_of(specification)},
              {"source", specification.source},
              {"cores", cores},
              {"clock", number_or_null(usage.clock)}};
    for (const char* key : {"flops_dp", "flops_sp", "memory_bandwidth", "loads_per_second",
                            "vector_loads_per_second"})
        json[key] = nullptr;
    std::vector<Strings> rows;
    Pairs arithmetic;
    for (const Ceiling& ceiling : ceilings_of(specification, usage)) {
        if (ceiling.key == "flops") continue;  // that of flops_sp
        rows.push_back(
            {ceiling.key, format_quantity(ceiling.value, ceiling.unit), "= " + ceiling.arithmetic});
        json[ceiling.key] = ceiling.value;
        arithmetic.emplace_back(ceiling.key, ceiling.arithmetic);
    }
    json["arithmetic"] = object_of(arithmetic);
    if (as_json) return json_line(json) + '\n';
    const bool lacks_a_clock = specification.clock == 0 && usage.clock == 0;
    return printable(specification.name) + '\n' +
           format_table({{"", Cell::key}, {"", Cell::number}, {"", Cell::text}}, rows) +
           (lacks_a_clock
                ? "This describes one core with no clock; for rates, add --cores and --clock.\n"
                : "") +
           format_prose("Source: " + specification.source + '\n');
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
