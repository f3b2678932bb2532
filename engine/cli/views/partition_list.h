// Formats the partitions of partitions.yaml as a table or as JSON.
#pragma once

#include <string>

#include "site/partitions_file.h"

namespace daisyflow {

[[nodiscard]] std::string text_site(const Site& site);
[[nodiscard]] std::string json_site(const Site& site);

}  // namespace daisyflow
