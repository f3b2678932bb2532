// Student's t distribution.
#pragma once

namespace daisyflow {

// The value that t exceeds with this probability. `degrees_of_freedom` is at least 1, and need not
// be whole.
[[nodiscard]] double t_quantile(double probability, double degrees_of_freedom);

}  // namespace daisyflow
