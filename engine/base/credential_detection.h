// Finds the credentials in environment variables and in URLs.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "base/environment_variables.h"

namespace daisyflow {

// Returns the whole value if the name is like HF_TOKEN, the URL's path if it is like CHAT_WEBHOOK,
// and for any name the password in a URL or a `password=` setting. File paths, counts and switches
// do not count as credentials.
[[nodiscard]] Strings credentials_in(const std::string& name, const std::string& value);

// The "user:password" part of "://user:password@host". The password is optional.
struct UserInfo {
    std::size_t start = std::string_view::npos;  // npos if there is no such URL
    std::string_view user;
    std::string_view password;
    std::size_t end = 0;  // the offset of the @ sign
};

// Finds the first URL with a user name at or after offset `from`.
[[nodiscard]] UserInfo find_user_info(std::string_view text, std::size_t from = 0);

}  // namespace daisyflow
