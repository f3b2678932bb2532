#include "base/error.h"

#include <cerrno>
#include <iostream>
#include <system_error>

#include "base/text.h"

namespace daisyflow {

void throw_errno(const std::string& action) {
    const int code = errno;
    throw SystemError(action + ": " + std::generic_category().message(code));
}

int report_errors(const std::function<int()>& body) {
    try {
        return body();
    } catch (const InputError& error) {
        std::cerr << "daisyflow: " << printable(error.what()) << '\n';
        return exit_bad_input;
    } catch (const std::exception& error) {
        std::cerr << "daisyflow: " << printable(error.what()) << '\n';
        return exit_system;
    }
}

}  // namespace daisyflow
