// Keeps up to date the clone in which a schedule follows a branch.
#pragma once

#include <string>

#include "base/files.h"

namespace daisyflow {

// Gives `clone` the files and tags of a fresh, recursive clone of the branch. A credential in an
// address reaches git only through its environment. Throws SystemError.
void follow_branch(const std::string& remote, const std::string& branch, const Path& clone);

}  // namespace daisyflow
