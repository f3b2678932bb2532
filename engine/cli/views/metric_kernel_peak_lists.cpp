#include "cli/views/metric_kernel_peak_lists.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "base/units.h"
#include "model/kernel_catalogue.h"
#include "model/metric_source_catalogue.h"
#include "report/json_values.h"
#include "report/text_table.h"

namespace daisyflow {
namespace {

std::string values_of(const KernelOption& option) {
    using Type = KernelOption::Type;
    if (option.type == Type::bytes) return "a size: 1GB, 32KiB";
    if (option.type == Type::count) return "a whole number";
    return option.type == Type::duration ? "minutes, or 90s, 2h" : join(option.choices, ", ");
}

std::string kind_of(const Specification& one) {
    if (one.is_gpu) return "gpu";
    return one.clock > 0 ? "cpu" : "design";
}

}  // namespace

std::string list_metrics(bool as_json) {
    Json json{{"metrics", Json::array()}, {"sources", Json::array()}};
    std::vector<Strings> keys;
    for (const MetricKey& key : metric_keys()) {
        const std::string name(key.name);
        const Strings sources = sources_of(name);
        keys.push_back({name, std::string(key.unit), std::string(key.meaning), join(sources, " ")});

        json["metrics"].push_back({{"key", name},
                                   {"unit", key.unit},
                                   {"better", text_or_null(std::string(name_of(key.better)))},
                                   {"sources", sources},
                                   {"meaning", key.meaning}});
    }
    std::vector<Strings> sources;
    for (const SourceKind& kind : source_kinds()) {
        sources.push_back({kind.name, kind.meaning});
        json["sources"].push_back({{"name", kind.name}, {"meaning", kind.meaning}});
    }
    if (as_json) return json_line(json) + '\n';
    return format_table({{"key", Cell::key},
                         {"unit"},
                         {"meaning", Cell::text},
                         {"sources", Cell::text, Priority::low}},
                        keys) +
           '\n' +
           format_table({{"source", Cell::key}, {"what it measures with", Cell::text}}, sources) +
           "\ncuda:::KEY is the GPU's figure. `daisyflow doctor` says which sources work here.\n";
}

std::string list_kernels(bool as_json) {
    Json json{{"kernels", Json::array()}};
    std::string text;
    for (const KernelKind& kind : kernel_kinds()) {
        Json options = Json::array();
        std::vector<Strings> rows;
        for (const KernelOption& option : kind.options) {
            rows.push_back(
                {"  " + option.name,
                 values_of(option) +
                     (option.fallback.empty() ? "" : "; by default " + option.fallback)});
            options.push_back({{"name", option.name},
                               {"choices", option.choices},
                               {"default", text_or_null(option.fallback)}});
        }
        text += format_prose(
                    fmt::format("{}{}: {}\n", text.empty() ? "" : "\n", kind.name, kind.meaning)) +
                format_table({{"", Cell::key}, {"", Cell::text}}, rows);
        json["kernels"].push_back({{"name", kind.name},
                                   {"meaning", kind.meaning},
                                   {"options", options},
                                   {"headline", kind.headline}});
    }
    return as_json ? json_line(json) + '\n' : text;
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

}  // namespace daisyflow
