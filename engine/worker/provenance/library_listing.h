// Asks daisyflow-libraries about a program, and names libraries the same way in every run.
#pragma once

#include "worker/provenance/script_commands.h"

namespace daisyflow {

struct LibraryListing {
    Pairs libraries;  // in the order of loading
    Strings compilers;
    std::string mpi;  // its release
};

// `verb` is one of daisyflow-libraries'. The result is empty if the program cannot be examined.
[[nodiscard]] LibraryListing list_libraries(const std::string& verb, const std::string& program,
                                            const ShellState& state, const Execution& execution);

// The folders whose paths differ from run to run.
class RunFolders {
public:
    // `build_directory` is empty if there is no build.
    RunFolders(const Script& script, const Path& build_directory, const TaskContext& task);

    // Gives a library in the workspace its relative path, and one in another folder of the run a
    // path from that folder's variable. One that the build made gets no version, because that
    // changes with the user's code.
    [[nodiscard]] Pairs with_stable_names(const Pairs& libraries) const;

    // Replaces these folders wherever they occur in a text.
    [[nodiscard]] std::string with_stable_paths(std::string text) const;

private:
    const Plan& plan_;
    bool has_build_;
    Pairs folders_;  // each path, and what replaces it
};

}  // namespace daisyflow
