// Finds the run that a branch or a commit stands for.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "store/run_directory.h"

namespace daisyflow {

// Tells which runs were dropped from their histories, and lists each history only once.
class DroppedRuns {
public:
    [[nodiscard]] bool has(const RunSummary& run);

private:
    std::map<Strings, Strings> ids_;  // by project, workflow and branch
};

enum class RunChoice {
    latest,   // whatever its state, for the commands that follow or stop a run
    complete  // the latest that finished with all of its cases, if there is one
};

struct RunWanted {
    RunChoice choice = RunChoice::latest;

    // Only a run of this one's workflow and project will do. It is preferred if both are local, or
    // both are not.
    const Plan* like = nullptr;

    std::function<bool(const std::string& id)> may_be;  // if set, the other runs are left out

    // The command changes the run, so a run of another branch or project must be given by its id.
    bool is_changed = false;
};

struct NamedRun {
    std::string id;
    std::string note;  // says which run it is, and why later ones were passed over
};

// Whether the text is a run's id or its start. A number such as 2026, which starts several ids, is
// not if it is also a branch or a commit. Throws InputError if it fits one run in either way.
[[nodiscard]] bool means_run_id(const std::string& text);

// `name` is a branch, a commit's hash or its start, or what git resolves to a commit in the working
// directory. If the working directory's project has runs, only those count. Throws InputError if
// the name is ambiguous.
[[nodiscard]] std::optional<NamedRun> find_named_run(const std::string& name,
                                                     const RunWanted& wanted);

// The branches of the latest runs, for a suggestion.
[[nodiscard]] Strings recent_branches();

}  // namespace daisyflow
