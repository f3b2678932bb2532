// A workflow's text, read and expanded in one go.
#pragma once

#include <string>

#include "base/text.h"
#include "tests/support/scratch.h"
#include "workflow/case_expansion.h"

namespace daisyflow::test {

struct Expanded {
    Plan plan;
    std::string errors;
    std::string warnings;

    // Separated by spaces.
    [[nodiscard]] std::string ids() const {
        Strings all;
        for (const Case& one : plan.cases) all.push_back(one.id);
        return errors.empty() ? join(all, " ") : errors;
    }
};

inline Expanded expand_text(const std::string& text,
                            const CaseSelection& selection = {.default_partition = "p"}) {
    Diagnostics diagnostics("bench.yaml");
    Expanded expanded;
    if (const Yaml root = parse_yaml(text, diagnostics))
        expanded.plan = expand(read_workflow(root, diagnostics), selection, diagnostics);
    expanded.errors = join(diagnostics.errors(), "\n");
    expanded.warnings = join(diagnostics.warnings(), "\n");
    return expanded;
}

// A workflow of one benchmark, `b`, from what stands between its braces.
inline Expanded expand_benchmark(const std::string& keys, const std::string& parameters = "") {
    return expand_text("parameters: {" + parameters + "}\nsteps: {run: {b: {" + keys + "}}}");
}

}  // namespace daisyflow::test
