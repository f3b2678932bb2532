// The words for any exception. What the C++ libraries put into theirs means nothing to a user.
#pragma once

#include <exception>
#include <string>

namespace daisyflow {

// The message of one of daisyflow's own errors; for any other, a plain cause and a remedy. Use it
// instead of what() wherever std::exception or std::runtime_error is caught.
[[nodiscard]] std::string message_of(const std::exception& error);

}  // namespace daisyflow
