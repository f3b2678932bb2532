// Files that an earlier build by hand has left among the sources. make would find them up to date,
// and every build variant would then run the same old program.
#pragma once

#include "store/workspace/file_listing.h"

namespace daisyflow {

// Backdates such files to before all sources, so that a build which can remake them does. They are
// not removed, because a prebuilt library looks the same. The exception is a file that a makefile
// writes only from `options`, the names of the variables that the build sets.
void backdate_build_products(FileTree& sources, const Strings& options);

// Whether the file is a program, an object file or a library.
[[nodiscard]] bool is_compiled(const Path& file);

}  // namespace daisyflow
