// Running a case's program with the injected library in it.
#pragma once

#include <string>

#include "metrics/profiling_pass.h"

namespace daisyflow {

// Missing from a build without CUPTI.
[[nodiscard]] Path injected_library();

struct InjectedRun {
    std::string failure;  // with the remedy; empty if the program succeeded
    double seconds = 0;
    Strings records;  // the text of each process's file
};

class InjectedRunner {
public:
    explicit InjectedRunner(const PassTarget& target);

    // cupti_injection_protocol.h describes `pass_config`. `name` is the name of the pass's folder.
    [[nodiscard]] InjectedRun run(const std::string& name, const std::string& pass_config,
                                  double time_limit) const;

private:
    const PassTarget* target_;
    Path library_;
};

}  // namespace daisyflow
