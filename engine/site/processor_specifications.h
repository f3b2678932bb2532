// Reads the specifications of processors, from the installed specifications.yaml and from a site's
// partitions.yaml.
#pragma once

#include <string_view>

#include "model/processor_specification.h"
#include "yaml/typed_fields.h"

namespace daisyflow {

// Throws SystemError if the installation is incomplete.
[[nodiscard]] const Specifications& shipped_specifications();

// A map from names to figures. A `design` may name an earlier entry, or one of `known`.
[[nodiscard]] Specifications read_specifications(const Field& field, const Specifications& known);

// Appends the shipped specifications to the site's own, which therefore take precedence.
[[nodiscard]] Specifications with_shipped(Specifications own);

}  // namespace daisyflow
