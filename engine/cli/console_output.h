// Data goes to standard output; progress and warnings go to standard error.
#pragma once

#include <string>
#include <string_view>

#include "base/file_streaming.h"
#include "base/named_values.h"

namespace daisyflow::cli {

// Throws SystemError, so that a full disk does not pass for success.
void print(std::string_view data);
void print_pieces(const Producer& produce);

// Each message is made printable and ends with a newline.
void print_message(const std::string& message);
void print_message(const Strings& messages);
void warn(const Strings& warnings);

}  // namespace daisyflow::cli
