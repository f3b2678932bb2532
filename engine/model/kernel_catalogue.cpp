#include "model/kernel_catalogue.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/suggestion.h"
#include "base/text.h"
#include "base/units.h"

namespace daisyflow {
namespace {

using Type = KernelOption::Type;

std::vector<KernelOption> with_cpu_options(std::vector<KernelOption> options) {
    options.push_back({"threads", Type::count});
    options.push_back({"iterations", Type::count});
    options.push_back({"isa", Type::choice, {"auto", "sse2", "avx2", "avx512", "neon"}, "auto"});
    options.push_back({"device", Type::choice, {"cpu"}, "cpu"});
    return options;
}

}  // namespace

const KernelOption* KernelKind::find_option(std::string_view option) const {
    const auto found = std::ranges::find(options, option, &KernelOption::name);
    return found == options.end() ? nullptr : &*found;
}

const std::vector<KernelKind>& kernel_kinds() {
    static const std::vector<KernelKind> table{
        {"peak_flops",
         "multiply-adds in registers",
         with_cpu_options({{"precision", Type::choice, {"dp", "sp"}, "dp"}}),
         {"flops_dp", "flops_sp"}},
        {"stream",
         "memory bandwidth",
         with_cpu_options({{"op", Type::choice, {"copy", "scale", "add", "triad"}, "triad"},
                           {"size", Type::bytes}}),
         {"memory_bandwidth"}},
        {"load_throughput",
         "vector loads from the level of memory that the size fits in",
         with_cpu_options({{"size", Type::bytes}}),
         {"load_bandwidth"}},
    };
    return table;
}

const KernelKind* find_kernel_kind(std::string_view name) {
    const auto& table = kernel_kinds();
    const auto found = std::ranges::find(table, name, &KernelKind::name);
    return found == table.end() ? nullptr : &*found;
}

std::string canonical_option(const KernelOption& option, std::string_view text) {
    constexpr std::int64_t most_count = 1'000'000'000'000;
    if (option.type == Type::bytes) return std::to_string(parse_bytes(text));
    if (option.type == Type::count) return std::to_string(parse_count(text, 1, most_count));
    std::string choice = lower_case(text);
    if (contains(option.choices, choice)) return choice;
    throw InputError(fmt::format("'{}' cannot be '{}'; {}", option.name, text,
                                 suggestion(text, option.choices)));
}

}  // namespace daisyflow
