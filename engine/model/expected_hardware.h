// The hardware that partitions.yaml states for each node. Zero or empty means "not stated".
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace daisyflow {

struct Accelerator {
    std::string model;
    int count = 1;
    bool being_brought_up = false;
};

struct ExpectedHardware {
    std::string architecture;
    std::string cpu;
    int cores = 0;
    std::uint64_t memory = 0;  // bytes
    std::vector<Accelerator> accelerators;
    int infiniband_ports = 0;    // how many must be active
    double infiniband_rate = 0;  // Gb/s of each
};

}  // namespace daisyflow
