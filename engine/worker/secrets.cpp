#include "worker/secrets.h"

#include <algorithm>

#include "base/text.h"

namespace daisyflow {

bool is_secret(const std::string& name, const std::string& value) {
    constexpr std::size_t shortest = 6;
    static const Strings words{"token", "secret", "passw",  "credential",
                               "jwt",   "_key",   "apikey", "cookie"};
    const std::string lowered = lower_case(name);
    return value.size() >= shortest && std::ranges::any_of(words, [&](const auto& word) {
               return lowered.find(word) != std::string::npos;
           });
}

std::string without_secrets(std::string text, const Environment& secrets) {
    for (const auto& [name, value] : secrets) {
        std::string cleaned;
        std::size_t from = 0;
        for (auto at = text.find(value); at != std::string::npos; at = text.find(value, from)) {
            cleaned.append(text, from, at - from).append("$").append(name);
            from = at + value.size();
        }
        text = cleaned.append(text, from);
    }
    return text;
}

void remove_secrets(Result& result, const Environment& secrets) {
    result.reason = without_secrets(result.reason, secrets);
}

}  // namespace daisyflow
