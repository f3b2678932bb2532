// `daisyflow metrics` lists the metric keys and their sources.
#include "base/error.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/console_output.h"
#include "model/metric_source_catalogue.h"
#include "report/json_values.h"
#include "report/text_table.h"

namespace daisyflow::cli {

int metrics(const OutputOptions& options) {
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
    const std::string text =
        format_table({{"key", Cell::key},
                      {"unit"},
                      {"meaning", Cell::text},
                      {"sources", Cell::text, Priority::low}},
                     keys) +
        '\n' +
        format_table({{"source", Cell::key}, {"what it measures with", Cell::text}}, sources) +
        "\ncuda:::KEY is the GPU's figure. `daisyflow doctor` says which sources work here.\n";
    print(options.json ? json_line(json) + '\n' : text);
    return exit_ok;
}

}  // namespace daisyflow::cli
