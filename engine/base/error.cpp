#include "base/error.h"

#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <new>
#include <system_error>

#include "base/exception_message.h"
#include "base/file_streaming.h"
#include "base/text.h"

namespace daisyflow {
namespace {

constexpr const char* out_of_memory =
    "there is not enough memory; make the work smaller, or allow more (`ulimit -v` in a shell, "
    "'memory' under 'slurm' for a case)";

template <typename... Kinds>
bool is_one_of(const std::exception& error) {
    return (... || (dynamic_cast<const Kinds*>(&error) != nullptr));
}

std::string describe(const std::filesystem::filesystem_error& error) {
    std::error_code unreachable;
    static_cast<void>(std::filesystem::current_path(unreachable));
    if (unreachable && !error.path1().is_absolute())
        return "the working directory no longer exists; change to one that does";
    if (error.path1().empty()) return "a file name is empty; name a file";
    return fmt::format(
        "cannot use {}{}: {}; check the path and its permissions", error.path1().string(),
        error.path2().empty() ? "" : " or " + error.path2().string(), error.code().message());
}

std::string describe(const std::system_error& error) {
    // The kernels throw errors that already name the failed action.
    if (error.code().category() == std::generic_category() &&
        error.what() != error.code().message())
        return error.what();
    if (error.code() == std::errc::resource_unavailable_try_again)
        return "cannot start a thread; allow more processes or memory (`ulimit -u`, `ulimit -v`), "
               "or use fewer threads";
    return fmt::format(
        "the operating system refused a request: {}; check the limits with "
        "`ulimit -a`, and try again",
        error.code().message());
}

std::string describe_unforeseen(const char* cause) {
    return fmt::format(
        "{}, so a file that daisyflow stored is damaged or daisyflow has a bug; "
        "restore the files if they were edited, and otherwise report the command",
        cause);
}

// Prints the exception that is being handled, even when no memory is left.
int report_current_error() noexcept {
    const auto tell = [](const char* message) { std::fprintf(stderr, "daisyflow: %s\n", message); };
    try {
        try {
            throw;
        } catch (const std::exception& error) {
            tell(printable(message_of(error)).c_str());
            return is_one_of<InputError>(error) ? exit_bad_input : exit_system;
        } catch (...) {
            tell(message_of(std::exception()).c_str());
        }
    } catch (...) {
        tell(out_of_memory);
    }
    return exit_system;
}

// Handles an exception in a destructor or another thread, or one that there was no memory to throw.
[[noreturn]] void end_with_message() {
    if (std::current_exception()) ::_exit(report_current_error());
    std::fprintf(stderr, "daisyflow: had to stop, most likely because %s\n", out_of_memory);
    ::_exit(exit_system);
}

}  // namespace

std::string message_of(const std::exception& error) {
    if (is_one_of<std::bad_alloc>(error)) return out_of_memory;
    if (const auto* of_files = dynamic_cast<const std::filesystem::filesystem_error*>(&error))
        return describe(*of_files);
    if (const auto* of_system = dynamic_cast<const std::system_error*>(&error))
        return describe(*of_system);
    if (is_one_of<std::out_of_range, std::length_error, std::range_error, std::overflow_error>(
            error))
        return describe_unforeseen("a number is out of range");
    // All of daisyflow's own errors derive from std::runtime_error.
    if (is_one_of<std::runtime_error>(error) && !is_one_of<fmt::format_error>(error))
        return error.what();
    return describe_unforeseen("a value is missing or of the wrong kind");
}

void throw_errno(const std::string& action) {
    const int code = errno;
    const std::string message = action + ": " + std::generic_category().message(code);
    if (code == ESTALE) throw StaleFile(message);
    throw SystemError(message);
}

int report_errors(const std::function<int()>& body) {
    std::set_terminate(end_with_message);
    try {
        return body();
    } catch (...) {
        return report_current_error();
    }
}

}  // namespace daisyflow
