#include "cli/console_output.h"

#include <cstdio>

#include "base/error.h"
#include "base/text.h"

namespace daisyflow::cli {

void print(std::string_view data) {
    if (std::fwrite(data.data(), 1, data.size(), stdout) != data.size() ||
        std::fflush(stdout) != 0) {
        throw_errno("cannot write to standard output");
    }
}

void print_pieces(const Producer& produce) {
    write_in_blocks(produce, print);
}

void print_message(const std::string& message) {
    std::fputs((printable(message) + '\n').c_str(), stderr);
}

void print_message(const Strings& messages) {
    for (const auto& message : messages) print_message(message);
}

void warn(const Strings& warnings) {
    for (const auto& warning : warnings) print_message("warning: " + warning);
}

}  // namespace daisyflow::cli
