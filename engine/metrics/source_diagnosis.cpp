#include "metrics/source_diagnosis.h"

#include <algorithm>

#include "base/error.h"
#include "base/json.h"
#include "base/text.h"
#include "hardware/cpu_identity.h"
#include "metrics/source_selection.h"
#include "process/process_table.h"

namespace daisyflow {

DAISYFLOW_JSON(SourceStatus, name, trouble, gaps)
DAISYFLOW_JSON(NodeDiagnosis, node, cpu, core, sources)

NodeDiagnosis diagnose_this_node() {
    const CpuIdentity cpu = this_cpu();
    NodeDiagnosis diagnosis{.node = host_name(), .cpu = cpu.name, .core = cpu.core};
    const Environment environment = current_environment();
    NodeSources node;
    node.shares_node = variable("SLURM_JOB_ID").empty();  // a login node
    for (const SourceKind& kind : source_kinds()) {
        SourceStatus health{kind.name, node.why_not(kind.name, environment)};
        if (kind.name == "likwid" && health.trouble.empty())
            health.gaps = node.likwid(environment).gaps(kind.keys);
        diagnosis.sources.push_back(std::move(health));
    }
    return diagnosis;
}

void apply_site(NodeDiagnosis& diagnosis, const SourceChoice& choice, const Specifications& known,
                const std::string& stated_cpu) {
    if (const Specification* found =
            specification_of({diagnosis.cpu, diagnosis.core}, known, stated_cpu)) {
        diagnosis.specification = found->name;
        diagnosis.has_ceilings = found->clock > 0;
    }
    for (SourceStatus& health : diagnosis.sources) {
        if (contains(choice.forbid, health.name)) health.trouble = "partitions.yaml forbids it";
    }
    for (const auto& key : source_kind("likwid").keys) {
        const auto best = std::ranges::find_if(diagnosis.sources, [&](const SourceStatus& health) {
            return contains(Strings{"rapl", "likwid", "counted", "modelled"}, health.name) &&
                   health.trouble.empty() && contains(source_kind(health.name).keys, key) &&
                   lookup(health.gaps, key) == nullptr &&
                   why_ruled_out(choice, health.name, key).empty();
        });
        diagnosis.choices.emplace_back(key, best == diagnosis.sources.end() ? "" : best->name);
    }
}

std::string encode_diagnosis(const NodeDiagnosis& diagnosis) {
    return json_line(nlohmann::json(diagnosis)) + '\n';
}

NodeDiagnosis decode_diagnosis(const std::string& log) {
    const Strings lines = split(log, "\n");
    try {
        return nlohmann::json::parse(lines.empty() ? "" : lines.back()).get<NodeDiagnosis>();
    } catch (const nlohmann::json::exception&) {
        throw SystemError("the node gave no diagnosis; is its daisyflow as new as this one?");
    }
}

}  // namespace daisyflow
