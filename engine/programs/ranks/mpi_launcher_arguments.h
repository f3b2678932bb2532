// Finds the ranks' program among the arguments of srun, mpirun or mpiexec. This uses none of the
// engine, since daisyflow-ranks is linked statically.
#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

namespace daisyflow {

// The index of each program among a launcher's `arguments`: several where they are joined by ":".
// Empty unless it is certain that another program may be put in front of each.
[[nodiscard]] std::vector<std::size_t> find_rank_programs(
    bool is_srun, const std::vector<std::string>& arguments,
    const std::function<bool(const std::string&)>& is_program);

}  // namespace daisyflow
