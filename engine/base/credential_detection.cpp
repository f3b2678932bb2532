#include "base/credential_detection.h"

#include <algorithm>
#include <initializer_list>

#include "base/files.h"
#include "base/text.h"

namespace daisyflow {
namespace {

using Words = std::initializer_list<std::string_view>;

constexpr std::size_t npos = std::string_view::npos;
constexpr std::string_view small_letters = "abcdefghijklmnopqrstuvwxyz";

// A shorter value would also match ordinary text.
constexpr std::size_t shortest = 6;

// A number or lower-case word this long is unlikely to be an ordinary setting.
constexpr std::size_t long_value = 12;

bool has_any(std::string_view text, Words parts) {
    return std::ranges::any_of(parts, [&](auto part) { return text.find(part) != npos; });
}

bool consists_of(std::string_view text, std::string_view letters) {
    return text.find_first_not_of(letters) == npos;
}

// Returns the name in lower case with _ around each word, so that "_key_" matches a whole word.
std::string words_of(std::string_view name) {
    std::string words = "_" + lower_case(name) + "_";
    std::ranges::replace_if(
        words, [](char letter) { return letter < 'a' || letter > 'z'; }, '_');
    return words;
}

bool is_named_as_credential(std::string_view name, const std::string& value) {
    if (value.size() < shortest) return false;
    const std::string words = words_of(name);
    // A variable named only PASS often selects a program's pass, such as "backward".
    const bool is_password = has_any(words, {"passw", "passphrase", "_pwd_"}) ||
                             (words.ends_with("_pass_") && words != "_pass_");
    const bool is_explicit =
        is_password || has_any(words, {"secret", "credential", "_creds_", "jwt", "cookie", "hook_",
                                       "token_", "bearer", "authorization", "apikey", "api_key",
                                       "access_key", "private_key", "license_key"});
    if (!is_explicit &&
        !has_any(words, {"key_", "keys_", "tokens_", "_auth_", "_pat_", "_sig_", "_pass_"}))
        return false;
    const Words settings{"_file_",   "_path_",       "_dir_",  "_sock_", "_type_",
                         "_mode_",   "_name_",       "_user_", "_host_", "_cache_key_",
                         "_helper_", "_public_key_", "_count_"};
    if (words == "_pwd_" ||
        std::ranges::any_of(settings, [&](auto end) { return words.ends_with(end); }) ||
        contains(Words{"enabled", "disabled", "default", "required"}, lower_case(value)) ||
        (value.starts_with('/') && path_exists(value)))
        return false;
    if (is_password || value.size() >= long_value) return true;
    return !consists_of(value, "0123456789.") &&
           (is_explicit || !consists_of(value, small_letters));
}

// Drops the public part of a webhook's URL: its host, and words such as /api/webhooks.
std::string without_public_start(const std::string& value) {
    if (!value.starts_with("http://") && !value.starts_with("https://")) return value;
    auto slash = value.find('/', value.find("//") + 2);
    while (slash != npos) {
        const auto next = value.find('/', slash + 1);
        if (next == npos || next - slash > long_value || value.size() - next <= shortest ||
            !consists_of(value.substr(slash + 1, next - slash - 1), small_letters))
            break;
        slash = next;
    }
    return slash == npos || value.size() - slash <= shortest ? value : value.substr(slash + 1);
}

void add_from_urls(const std::string& value, Strings& found) {
    for (UserInfo url = find_user_info(value); url.start != npos;
         url = find_user_info(value, url.end)) {
        if (url.password.size() >= shortest) found.emplace_back(url.password);
        // A token may stand in place of the user's name.
        if (url.user.size() >= long_value &&
            !consists_of(url.user, "-_.abcdefghijklmnopqrstuvwxyz"))
            found.emplace_back(url.user);
    }
}

// Finds settings such as "host=db password=...", "?token=..." and "-Dapi.key=...".
void add_from_settings(const std::string& value, Strings& found) {
    if (!contains(value, '=') ||
        !has_any(lower_case(value), {"pass", "pwd=", "token", "secret", "key=", "sig="}))
        return;
    for (const auto& setting : split(value, " \t\n;&?,")) {
        const auto equals = setting.find('=');
        if (equals == npos) continue;
        const Strings unquoted = split(setting.substr(equals + 1), "'\"");
        if (!unquoted.empty() && !unquoted[0].starts_with('$') &&
            is_named_as_credential(setting.substr(0, equals), unquoted[0]))
            found.push_back(unquoted[0]);
    }
}

}  // namespace

Strings credentials_in(const std::string& name, const std::string& value) {
    Strings found;
    if (value.size() < shortest || name.starts_with("BASH_FUNC_")) return found;
    if (is_named_as_credential(name, value)) found.push_back(without_public_start(value));
    add_from_urls(value, found);
    add_from_settings(value, found);
    return found;
}

UserInfo find_user_info(std::string_view text, std::size_t from) {
    for (auto scheme = text.find("://", from); scheme != npos;
         scheme = text.find("://", scheme + 1)) {
        const std::size_t start = scheme + 3;
        const auto authority =
            text.substr(start, text.find_first_of("/ \t\r\n\"<>", start) - start);
        const auto at = authority.rfind('@');
        if (at == npos) continue;
        const auto colon = std::min(authority.find(':'), at);
        return {start, authority.substr(0, colon),
                colon == at ? "" : authority.substr(colon + 1, at - colon - 1), start + at};
    }
    return {};
}

}  // namespace daisyflow
