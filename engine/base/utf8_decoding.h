// Text files, which must be UTF-8.
#pragma once

#include <string>
#include <string_view>

namespace daisyflow {

// With "\n" line ends and no byte-order mark. Throws InputError, which names the line, if the
// bytes are not UTF-8 text.
[[nodiscard]] std::string decode_text(std::string_view bytes);

}  // namespace daisyflow
