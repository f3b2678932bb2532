// What git, and a CI's variables, say of a workspace.
#pragma once

#include <string>

#include "base/process.h"

namespace daisyflow {

[[nodiscard]] bool is_checkout(const Path& folder);

// Removes what would point git at another repository, as it does in a git hook.
void forget_repository(Environment& environment);

// It never asks for a password. `variables` are added to this process's. Throws CannotStart where
// there is no git.
[[nodiscard]] Captured ask_git(Strings arguments, const Path& folder, double seconds,
                               const Environment& variables = {});

// `commit`, and `dirty`: whether a tracked file differs from it. Empty where git does not say.
[[nodiscard]] Pairs describe_checkout(const Path& workspace);

// The address of `origin`, else of the first remote; empty if there is none.
[[nodiscard]] std::string remote_of(const Path& workspace);

// One name for all the addresses of a repository, without credentials: "github.com/a/b".
[[nodiscard]] std::string project_name(std::string address);

// By its remote, else by the CI's variables, else by its path.
[[nodiscard]] std::string project_of(const Path& workspace);

// A pull request is "pull/" and its branch, so that a fork's `main` is not ours. Empty where there
// is none: outside a checkout, or at a detached head that no CI names.
[[nodiscard]] std::string branch_of(const Path& workspace);

}  // namespace daisyflow
