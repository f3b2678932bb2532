// Parses and formats Slurm host lists such as "zinnia[01-32,40],tansy1". This does not use
// libslurm, because reports must open on machines without it.
#pragma once

#include <string>
#include <string_view>

#include "base/named_values.h"

namespace daisyflow {

// Returns each name once, in the order written. Throws InputError.
[[nodiscard]] Strings parse_hostlist(std::string_view text);

[[nodiscard]] std::string format_hostlist(Strings names);

// Formats the place in a case's id: "zinnia", "zinnia/zinnia1" or "zinnia/zinnia1+zinnia2".
[[nodiscard]] std::string pinned_place(const std::string& partition, const Strings& nodes);

// Orders node names by their numbers, so that "n2" comes before "n10".
[[nodiscard]] bool is_earlier_node(std::string_view one, std::string_view other);

}  // namespace daisyflow
