// Locates the files of an installation. The build folder has the same layout:
//
//     bin/daisyflow
//     libexec/daisyflow/<uname -m>/daisyflow-worker, ...
//     share/daisyflow/partitions.yaml, ...
#pragma once

#include <string_view>

#include "base/files.h"

namespace daisyflow {

// The installation that the running program belongs to.
[[nodiscard]] Path installation_root();

// Returns the path of a program in libexec; `role` is "worker", "slurm", and so on.
[[nodiscard]] Path helper_program(std::string_view role);
[[nodiscard]] Path helper_program(std::string_view role, const Path& installation,
                                  std::string_view architecture);

[[nodiscard]] Path installed_file(std::string_view name);

}  // namespace daisyflow
