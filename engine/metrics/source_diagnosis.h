// What `doctor` finds out on a node.
#pragma once

#include <string>
#include <vector>

#include "model/benchmark.h"
#include "model/processor_specification.h"

namespace daisyflow {

struct SourceStatus {
    std::string name;
    std::string trouble;  // the cause and the remedy; empty if it works
    Pairs gaps;           // the keys that it cannot give although it works, and why
};

struct NodeDiagnosis {
    std::string partition;
    std::string node;
    std::string failure;  // why there is nothing else to tell
    std::string cpu;      // as in hardware/cpu_identity.h
    std::string core;
    std::vector<SourceStatus> sources;

    // What the site adds.
    std::string specification;  // empty if there is none
    bool has_ceilings = false;  // beyond those per cycle
    Pairs choices;              // for a command's keys, the source that it would get; or none
};

[[nodiscard]] NodeDiagnosis diagnose_this_node();

void apply_site(NodeDiagnosis& diagnosis, const SourceChoice& choice, const Specifications& known,
                const std::string& stated_cpu);

// As one line, and back from the last line of a log. The second throws SystemError.
[[nodiscard]] std::string encode_diagnosis(const NodeDiagnosis& diagnosis);
[[nodiscard]] NodeDiagnosis decode_diagnosis(const std::string& log);

}  // namespace daisyflow
