// A processor's data sheet, from which its ceilings are computed. 0 means "not stated".
#pragma once

#include <string>
#include <vector>

#include "base/named_values.h"

namespace daisyflow {

// A specification without a clock describes a core design, and gives only limits per cycle.
struct Specification {
    std::string name;
    std::string source;  // where the figures come from
    Strings matches;     // other names for it, as a node or a user gives them
    bool is_gpu = false;
    std::string design;  // the name of the specification of its cores

    int cores = 0;  // of one socket; a GPU's compute units

    // Clocks in Hz. A ceiling uses the first that is stated of vector_clock (all cores in vector
    // code), all_core_clock, turbo_clock (the highest of any core) and clock.
    double clock = 0;
    double turbo_clock = 0;
    double all_core_clock = 0;
    double vector_clock = 0;

    // These are per core and cycle.
    double flop_dp = 0;
    double flop_sp = 0;
    double loads = 0;
    double vector_loads = 0;
    double load_bytes = 0;

    double memory_bandwidth = 0;  // B/s of one socket or GPU
};

using Specifications = std::vector<Specification>;

}  // namespace daisyflow
