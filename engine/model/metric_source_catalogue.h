// The catalogue of the sources that figures come from, and the choice among them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/benchmark.h"

namespace daisyflow {

struct SourceKind {
    std::string name;
    std::string meaning;
    Strings keys;  // that it measures; the rest are derived from these
    bool can_be_chosen = true;
    bool is_for_gpus = false;
};

// Of those that know a key, the first that works is taken.
[[nodiscard]] const std::vector<SourceKind>& source_kinds();
[[nodiscard]] const SourceKind& source_kind(std::string_view name);

// What a key is computed from, without `runtime`: itself unless it is derived. The prefix of a
// device stays.
[[nodiscard]] Strings base_metrics_of(const std::string& key);

// Every source that has a part in the key.
[[nodiscard]] Strings sources_of(const std::string& key);

// A workflow's `force` replaces the site's; what either forbids is forbidden.
[[nodiscard]] SourceChoice combine(const SourceChoice& site, const SourceChoice& own);

// Why the choice rules the source out for an amount; empty if it does not.
[[nodiscard]] std::string why_ruled_out(const SourceChoice& choice, const std::string& source,
                                        std::string_view amount, bool is_on_gpu = false);

}  // namespace daisyflow
