// Data goes to standard output; progress and warnings go to standard error.
#pragma once

#include <string>
#include <string_view>

#include "base/pairs.h"
#include "base/streaming.h"

namespace daisyflow::cli {

// Throws SystemError, so that a full disk does not pass for success.
void print(std::string_view data);
void print_pieces(const Producer& produce);

// One line, or one block, each.
void tell(const std::string& message);
void tell(const Strings& messages);
void warn(const Strings& warnings);

}  // namespace daisyflow::cli
