// The catalogue of native kernels, and the options that each takes under `with`.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/named_values.h"

namespace daisyflow {

struct KernelOption {
    enum class Type { choice, bytes, count, duration, device };
    std::string name;
    Type type;
    Strings choices;  // for a device: cpu, cuda, opencl

    std::string fallback;  // empty: the kernel decides on the node
    bool is_cpu_only = false;
};

struct KernelKind {
    std::string name;
    std::string meaning;
    std::vector<KernelOption> options;

    // What the kernel is for: the first of these that a result has is its headline figure.
    Strings headline;

    [[nodiscard]] const KernelOption* find_option(std::string_view option) const;
};

[[nodiscard]] const std::vector<KernelKind>& kernel_kinds();
[[nodiscard]] const KernelKind* find_kernel_kind(std::string_view name);

// The value as a kernel's program takes it: "1GB" is "1000000000". Throws InputError.
[[nodiscard]] std::string canonical_option(const KernelOption& option, std::string_view text);

// Throws InputError if the options, in that form, do not suit the device among them.
void check_combination(const KernelKind& kind, const Pairs& options);

// What `device` may be for a command: "cpu", "cuda" or "cuda:1". Throws InputError.
[[nodiscard]] std::string canonical_command_device(std::string_view text);

// "cuda" of "cuda:1".
[[nodiscard]] std::string api_of(std::string_view device);

}  // namespace daisyflow
