// `daisyflow partitions` shows partitions.yaml, or drafts one from Slurm.
#include <fmt/core.h>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/console_output.h"
#include "dispatch/slurm_dispatcher.h"
#include "report/json_values.h"
#include "report/text_table.h"
#include "site/partitions_file.h"
#include "site/partitions_from_slurm.h"
#include "workflow/file_loading.h"
#include "workflow/partition_check.h"

namespace daisyflow::cli {
namespace {

std::string times(int count) {
    return count > 1 ? fmt::format("{} x ", count) : "";
}

std::string memory_of(const ExpectedHardware& hardware) {
    constexpr double gibibyte = 1U << 30U;
    if (hardware.memory == 0) return "";
    return fmt::format("{:.4g} GiB", static_cast<double>(hardware.memory) / gibibyte);
}

std::string network_of(const ExpectedHardware& hardware) {
    if (hardware.infiniband_ports == 0) return "";
    std::string text = times(hardware.infiniband_ports) + "InfiniBand";
    if (hardware.infiniband_rate > 0)
        text += fmt::format(" at {:g} Gb/s", hardware.infiniband_rate);
    return text;
}

Strings row_of(const Partition& partition) {
    const ExpectedHardware& hardware = partition.outfit;
    Strings accelerators;
    for (const Accelerator& one : hardware.accelerators)
        accelerators.push_back(times(one.count) + one.model +
                               (one.being_brought_up ? " (bring-up)" : ""));
    return {partition.name,
            hardware.cpu,
            hardware.cores > 0 ? std::to_string(hardware.cores) : "",
            join(accelerators, ", "),
            partition.planned ? "planned" : "live",
            hardware.architecture,
            memory_of(hardware),
            network_of(hardware)};
}

Json infiniband_of(const ExpectedHardware& hardware) {
    if (hardware.infiniband_ports == 0) return nullptr;
    return {{"ports", hardware.infiniband_ports},
            {"rate", number_or_null(hardware.infiniband_rate * 1e9)}};
}

std::string text_site(const Site& site) {
    std::vector<Strings> rows;
    for (const Partition& partition : site.partitions) rows.push_back(row_of(partition));
    return format_table({{"partition", Cell::key},
                         {"cpu", Cell::text},
                         {"cores", Cell::number},
                         {"accelerators", Cell::text},
                         {"state"},
                         {"architecture", Cell::word, Priority::bookkeeping},
                         {"memory", Cell::number, Priority::low},
                         {"network", Cell::text, Priority::bookkeeping}},
                        rows);
}

std::string json_site(const Site& site) {
    Json json{{"file", text_or_null(site.file)},
              {"cluster", text_or_null(site.cluster)},
              {"partitions", Json::array()}};
    for (const Partition& partition : site.partitions) {
        Json accelerators = Json::array();
        for (const Accelerator& one : partition.outfit.accelerators) {
            accelerators.push_back({{"model", one.model},
                                    {"count", one.count},
                                    {"state", one.being_brought_up ? "bring-up" : "live"}});
        }
        json["partitions"].push_back({{"name", partition.name},
                                      {"state", partition.planned ? "planned" : "live"},
                                      {"architecture", text_or_null(partition.outfit.architecture)},
                                      {"cpu", text_or_null(partition.outfit.cpu)},
                                      {"cores", number_or_null(partition.outfit.cores)},
                                      {"memory", number_or_null(partition.outfit.memory)},
                                      {"accelerators", accelerators},
                                      {"infiniband", infiniband_of(partition.outfit)},
                                      {"metrics", partition.metrics}});
    }
    return json_line(json) + '\n';
}

int discover(bool json) {
    require_slurm("--discover");
    const Cluster cluster = describe_slurm_cluster();
    if (cluster.hides_nodes) {
        throw SystemError("--discover needs the list of nodes, and " +
                          why_nodes_are_hidden("", cluster) +
                          ", or write partitions.yaml yourself");
    }
    const std::string draft = draft_partitions_file(cluster);
    Diagnostics diagnostics("");
    const Yaml root = json ? parse_yaml(draft, diagnostics) : nullptr;
    print(root ? json_site(read_site(root, diagnostics)) : draft);
    return exit_ok;
}

}  // namespace

int partitions(const PartitionsOptions& options) {
    if (options.discover) return discover(options.json);
    const LoadedSite loaded = load_site(".");
    print_message(loaded.errors);
    if (!loaded.errors.empty()) return exit_bad_input;
    if (options.json) {
        print(json_site(loaded.site));
        return exit_ok;
    }
    print_message(loaded.site.file.empty() ? "There is no partitions.yaml; --discover drafts one."
                                           : "From " + loaded.site.file);
    print(text_site(loaded.site));
    return exit_ok;
}

}  // namespace daisyflow::cli
