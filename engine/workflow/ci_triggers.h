// `on`: the events of a CI system that start a workflow.
#pragma once

#include <string>
#include <vector>

#include "model/schedule.h"
#include "yaml/typed_fields.h"

namespace daisyflow {

struct Trigger {
    std::string event;
    Strings branches;  // patterns, the last that matches decides; one that starts with ! excludes
    bool tags_only = false;
    std::vector<CronTiming> timings;
};

[[nodiscard]] std::vector<Trigger> read_triggers(const Field& on);

// For a pull request `branch` is the one that it would merge into. Throws InputError if the answer
// depends on a branch and none is given.
[[nodiscard]] bool is_triggered(const std::vector<Trigger>& triggers, const std::string& event,
                                const std::string& branch);

}  // namespace daisyflow
