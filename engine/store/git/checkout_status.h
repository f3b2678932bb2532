// Runs git to find a workspace's commit, uncommitted files and project name.
#pragma once

#include <string>

#include "base/error.h"
#include "process/run_process.h"
#include "store/git/untracked_run_outputs.h"

namespace daisyflow {

[[nodiscard]] bool is_checkout(const Path& folder);

// Removes what would point git at another repository, as it does in a git hook.
void unset_git_variables(Environment& environment);

// Git never prompts for a password. `variables` are added to this process's environment. Throws
// CannotStart if there is no git.
[[nodiscard]] CapturedProcess run_git(Strings arguments, const Path& folder, double seconds,
                                      const Environment& variables = {},
                                      std::string_view input = {});

// Its message has the cause and the remedy.
class GitFailure : public SystemError {
public:
    using SystemError::SystemError;
};

// The output without its last newline. Throws GitFailure.
std::string git_output(  // NOLINT(modernize-use-nodiscard): some commands print nothing
    Strings arguments, const Path& folder, Environment variables = {}, std::string_view input = {});

struct Checkout {
    Path folder;
    std::string commit;  // empty outside a checkout, and before the first commit
    std::string branch;  // the local one; empty at a detached head

    // Relative to the folder, with those in submodules.
    Strings changed;
    Strings untracked;  // neither ignored by git, nor the output of a run

    std::string failure;  // why git did not answer; the rest is then empty

    // `commit`, `dirty`, and if it is dirty, the reason as `uncommitted`.
    [[nodiscard]] Pairs circumstances() const;
};

[[nodiscard]] Checkout read_checkout(const Path& workspace, const CheckoutOutputs& outputs);

// The circumstances of the workspace, with this process's DAISYFLOW_HOME.
[[nodiscard]] Pairs describe_checkout(const Path& workspace);

// The address of `origin`, else of the first remote; empty if there is none.
[[nodiscard]] std::string remote_of(const Path& workspace);

// One name for all the addresses of a repository, without credentials: "github.com/a/b".
[[nodiscard]] std::string project_name(std::string address);

// The project is named after the remote, else after the CI's repository, else after the path.
[[nodiscard]] std::string project_of(const Path& workspace);

}  // namespace daisyflow
