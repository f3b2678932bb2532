// Text files as editors save them, turned into one form.
#pragma once

#include <string>
#include <string_view>

namespace daisyflow {

// UTF-8 with "\n" line ends and no byte-order mark. UTF-16 and UTF-32 are known by their mark or
// by their zero bytes. Throws InputError if they are damaged; other bytes are left as they are.
[[nodiscard]] std::string decode_text(std::string_view bytes);

}  // namespace daisyflow
