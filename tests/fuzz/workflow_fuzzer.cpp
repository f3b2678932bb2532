// Feeds any bytes to the readers of users' files. They must answer with a plan or with messages
// that can be printed, and never throw or crash.
#include <cstdint>
#include <cstdlib>

#include "base/text.h"
#include "site/partitions_file.h"
#include "workflow/case_expansion.h"
#include "workflow/partition_check.h"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    using namespace daisyflow;
    // Large expansions are valid, and would only slow the search.
    constexpr double most_fuzzed_cases = 2000;
    Diagnostics diagnostics("fuzz.yaml");
    if (const Yaml root = parse_yaml({reinterpret_cast<const char*>(data), size}, diagnostics)) {
        Diagnostics site_diagnostics = diagnostics;
        const Site site = read_site(root, site_diagnostics);
        const Workflow workflow = read_workflow(root, diagnostics);
        check_against_site(workflow, {}, site, nullptr, diagnostics);
        double cases = 1;
        for (const BenchmarkDefinition& definition : workflow.definitions)
            cases += definition.matrix.size();
        cases *= workflow.build_matrix.size();
        if (cases < most_fuzzed_cases || cases > 2 * max_combinations) {
            const Plan plan = expand(workflow, {}, diagnostics);
            if (plan.cases.empty() && !diagnostics.failed()) std::abort();
        }
    } else if (!diagnostics.failed()) {
        std::abort();
    }
    const std::string messages =
        join(diagnostics.errors(), "\n") + join(diagnostics.warnings(), "\n");
    if (printable(messages) != messages) std::abort();
    return 0;
}
