// What CUDA or OpenCL says of a device. 0 or empty means: it does not say.
#pragma once

#include <cstdint>
#include <string>

namespace daisyflow::gpu {

struct Description {
    std::string id;    // as a workflow names it: "cuda:0"
    std::string kind;  // "gpu", "cpu", "accelerator" or "npu"
    std::string name;
    std::string vendor;  // "NVIDIA", "AMD", "Intel" or "Arm"; any other as the driver spells it
    std::string driver;
    std::string pci;  // "0000:3b:00.0"

    // NVIDIA's compute capability ("8.6"), or AMD's name for the chip ("gfx90a", "Tahiti").
    std::string chip;

    int compute_units = 0;
    double clock = 0;             // Hz, the highest
    double memory_bandwidth = 0;  // B/s

    std::uint64_t memory = 0;
    std::uint64_t largest_buffer = 0;
    std::uint64_t cache = 0;          // the last level
    unsigned vector_bytes = 0;        // that one work-item computes on at full speed
    unsigned largest_group = 0;       // of work-items
    bool shares_host_memory = false;  // or reaches it by something else than PCI Express
    bool has_fp64 = false;
    bool has_fp16 = false;

    [[nodiscard]] bool is_cpu() const { return kind == "cpu"; }
};

}  // namespace daisyflow::gpu
