#include "workflow/case_selection.h"

#include <unordered_set>

#include "base/regex_and_glob.h"

namespace daisyflow {

Strings partitions_of(const Workflow& workflow, const BenchmarkDefinition& definition,
                      const CaseSelection& selection) {
    if (selection.local) return {local_partition};
    const bool own = !definition.partitions.empty();
    Strings names;
    std::unordered_set<std::string_view> seen;
    for (const Located& partition : own ? definition.partitions : workflow.partitions) {
        const bool selected =
            selection.partitions.empty() || contains(selection.partitions, partition.text);
        if (selected && seen.insert(partition.text).second) names.push_back(partition.text);
    }
    if (own) return names;
    if (!selection.partitions.empty()) return selection.partitions;
    if (!names.empty()) return names;
    const std::string* routed = lookup(selection.routed, definition.benchmark.full_name());
    return {routed != nullptr ? *routed : selection.default_partition};
}

Placement placement_of(const BenchmarkDefinition& definition, const CaseSelection& selection) {
    const Placement own = definition.benchmark.placement;
    return own == Placement::any && selection.validation ? Placement::each : own;
}

bool pattern_matches_case(const std::string& pattern, const Benchmark& benchmark,
                          const std::string& id) {
    return matches_glob(pattern, benchmark.name) || matches_glob(pattern, benchmark.full_name()) ||
           matches_glob(pattern, id) || matches_glob(pattern, id.substr(0, id.rfind('@'))) ||
           matches_glob(pattern, id.substr(0, id.find('/', id.rfind('@'))));
}

}  // namespace daisyflow
