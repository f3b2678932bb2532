// Checks that a text file is UTF-8 and normalises its line ends.
#pragma once

#include <string>
#include <string_view>

namespace daisyflow {

// Returns the text with "\n" line ends and without a byte-order mark. Throws an InputError that
// names the line if the bytes are not UTF-8 text.
[[nodiscard]] std::string decode_text(std::string_view bytes);

}  // namespace daisyflow
