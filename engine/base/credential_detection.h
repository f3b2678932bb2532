// Finds credentials among environment variables, and takes them out of text.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "base/environment_variables.h"

namespace daisyflow {

// The whole value if the name is like HF_TOKEN, the path of a CHAT_WEBHOOK, and in any variable the
// password of a URL or of a `password=` setting. Paths, counts and switches are no credentials.
[[nodiscard]] Strings credentials_in(const std::string& name, const std::string& value);

// Where a URL has a user name and perhaps a password: "user:password" of "://user:password@host".
struct UserInfo {
    std::size_t start = std::string_view::npos;  // npos if there is no such URL
    std::string_view user;
    std::string_view password;
    std::size_t end = 0;  // of the @ sign
};

// Of the first such URL at or after `from`.
[[nodiscard]] UserInfo find_user_info(std::string_view text, std::size_t from = 0);

}  // namespace daisyflow
