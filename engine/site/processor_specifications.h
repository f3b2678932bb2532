// Processors' specifications as data: the installed specifications.yaml, and a site's own.
#pragma once

#include <string_view>

#include "model/processor_specification.h"
#include "yaml/typed_fields.h"

namespace daisyflow {

// Throws SystemError if the installation is not whole.
[[nodiscard]] const Specifications& shipped_specifications();

// A map from names to figures. A `design` may name an earlier entry, or one of `known`.
[[nodiscard]] Specifications read_specifications(const Field& field, const Specifications& known);

// The site's own first, so that they are found in place of the shipped ones.
[[nodiscard]] Specifications with_shipped(Specifications own);

}  // namespace daisyflow
