// The catalogue of the sources that figures come from, and the rules for choosing among them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/benchmark.h"

namespace daisyflow {

struct SourceKind {
    std::string name;
    std::string meaning;
    Strings keys;  // the base metrics that it measures; other metrics are derived from these
    bool can_be_chosen = true;  // with `force` and `forbid` under `sources`
    bool is_for_gpus = false;
    bool has_meter = false;            // it is read around the timed repetitions
    bool needs_pass = false;           // it runs the program once more, after the timed repetitions
    bool counts_work = false;          // its counts are the same in every run of a program
    bool can_count_kernels = false;    // forcing it replaces the known work of a native kernel
    bool takes_counter_names = false;  // a metric may be the name of one of its hardware counters
};

// In order of preference: a metric comes from the first source that can measure it.
[[nodiscard]] const std::vector<SourceKind>& source_kinds();
[[nodiscard]] const SourceKind& source_kind(std::string_view name);

// The base metrics that a key is computed from, apart from `runtime`. For a key that is not
// derived, that is the key itself. They keep the key's device prefix.
[[nodiscard]] Strings base_metrics_of(const std::string& key);

// The sources that measure the key or one of its base metrics.
[[nodiscard]] Strings sources_of(const std::string& key);

// A workflow's `force` replaces the site's; what either forbids is forbidden.
[[nodiscard]] SourceChoice combine(const SourceChoice& site, const SourceChoice& own);

// Why the choice rules the source out for a base metric; empty if it does not.
[[nodiscard]] std::string why_ruled_out(const SourceChoice& choice, const std::string& source,
                                        std::string_view base_metric, bool is_on_gpu = false);

}  // namespace daisyflow
