// The catalogue of native kernels, and the options that each takes under `with`.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/pairs.h"

namespace daisyflow {

struct KernelOption {
    enum class Type { choice, bytes, count };
    std::string name;
    Type type;
    Strings choices;
    std::string fallback;  // empty: the kernel decides on the node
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

}  // namespace daisyflow
