// Slurm's way of writing many nodes: "zinnia[01-32,40],tansy1". libslurm knows it too, but a report
// must open where that is absent.
#pragma once

#include <string>
#include <string_view>

#include "base/named_values.h"

namespace daisyflow {

// In the order written, each name once. Throws InputError.
[[nodiscard]] Strings parse_hostlist(std::string_view text);

[[nodiscard]] std::string format_hostlist(Strings names);

// "zinnia", "zinnia/zinnia1" or "zinnia/zinnia1+zinnia2", as in the id of a case.
[[nodiscard]] std::string pinned_place(const std::string& partition, const Strings& nodes);

// "n2" comes before "n10".
[[nodiscard]] bool is_earlier_node(std::string_view one, std::string_view other);

}  // namespace daisyflow
