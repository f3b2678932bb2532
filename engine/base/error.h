// The two kinds of error that reach a user, and the exit statuses that go with them.
#pragma once

#include <functional>
#include <stdexcept>
#include <string>

namespace daisyflow {

inline constexpr int exit_ok = 0;
inline constexpr int exit_failed = 1;
inline constexpr int exit_bad_input = 2;
inline constexpr int exit_system = 3;
inline constexpr int exit_interrupted = 130;

// Something that the user wrote is wrong. The message names the cause and the remedy.
class InputError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

// The cluster, the file system or the operating system failed.
class SystemError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

// Throws a SystemError that reads "<action>: <what errno means>".
[[noreturn]] void throw_errno(const std::string& action);

// Runs the body of a main(). If it throws, prints the error and returns the matching exit status.
[[nodiscard]] int report_errors(const std::function<int()>& body);

}  // namespace daisyflow
