// Turns any exception into a message that a user can act on.
#pragma once

#include <exception>
#include <string>

namespace daisyflow {

// Returns the message of one of daisyflow's own errors, or a plain cause and remedy for a library's
// exception. Use it instead of what() wherever std::exception or std::runtime_error is caught.
[[nodiscard]] std::string message_of(const std::exception& error);

}  // namespace daisyflow
