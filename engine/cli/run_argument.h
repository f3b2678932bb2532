// Turns a branch or a commit on the command line into a run's id, and says which run that is. An
// id, its start and the empty text are left for find_run(). The functions throw InputError.
#pragma once

#include <string>
#include <utility>

#include "store/run_names.h"

namespace daisyflow::cli {

[[nodiscard]] std::string run_argument(const std::string& text, const RunWanted& wanted);

// The only argument of `logs` may also name cases of the latest run, and those come first.
[[nodiscard]] std::string run_argument_of_logs(const std::string& text, bool has_pattern);

// A branch or a commit stands for a run of the same workflow and project as the other run.
[[nodiscard]] std::pair<std::string, std::string> run_arguments_of_compare(const std::string& a,
                                                                           const std::string& b);

}  // namespace daisyflow::cli
