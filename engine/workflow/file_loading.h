// Loads the workflows named on a command line, each with its partitions file.
#pragma once

#include <optional>
#include <set>
#include <vector>

#include "site/partitions_file.h"
#include "workflow/workflow.h"

namespace daisyflow {

struct LoadedSite {
    Site site;
    Strings errors;  // rendered
};

// Loads the partitions file that applies to workflows in `folder`.
[[nodiscard]] LoadedSite load_site(const Path& folder);

// Throws InputError if the file has errors.
[[nodiscard]] Site require_site(const Path& folder);

struct LoadedWorkflow {
    Diagnostics diagnostics;
    std::optional<Workflow> workflow;  // nothing if the file is not even YAML
    LoadedSite site;
    std::set<std::string> matched_patterns;  // of --only and --exclude, once it is expanded

    // The errors of the partitions file come first.
    [[nodiscard]] Strings errors() const;
};

[[nodiscard]] LoadedWorkflow load_workflow(const Path& file);

// Finds a workflow that comes with daisyflow by its name. Throws InputError.
[[nodiscard]] Path shipped_workflow(const std::string& name);

// A folder stands for the YAML files in it. Throws InputError if it has none.
[[nodiscard]] std::vector<Path> workflow_files(const Strings& arguments);

}  // namespace daisyflow
