// Files that an earlier build by hand has left among the sources. make would find them up to date,
// and every build variant would then run the same old program.
#pragma once

#include "store/file_tree.h"

namespace daisyflow {

// Dates them before all sources, so that a build which can make them does. None is left out,
// because a library that came ready-made looks just the same.
void backdate_build_products(FileTree& sources);

// Whether the file is a program, an object file or a library.
[[nodiscard]] bool is_compiled(const Path& file);

}  // namespace daisyflow
