// Environment variables, and their `$name` expansion in a workflow's values.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "base/named_values.h"

namespace daisyflow {

using Environment = std::map<std::string, std::string, std::less<>>;

[[nodiscard]] Environment current_environment();

// Returns a variable of this process, or an empty string if it is not set.
[[nodiscard]] std::string variable(const char* name);

// These convert to and from NUL-terminated NAME=value entries, as `env -0` prints them.
[[nodiscard]] std::string pack_environment(const Environment& environment);
[[nodiscard]] Environment unpack_environment(std::string_view packed);

[[nodiscard]] bool is_variable_name(std::string_view name);

struct Expansion {
    std::string text;
    Strings undefined;  // names with neither a value nor a default; they expand to nothing
};

using Resolver = std::function<std::optional<std::string>(const std::string& name)>;

// Replaces $name, ${name}, ${name:-if unset}, ${name:+if set} and $$ (one dollar sign). It keeps
// $(...), and does not expand inserted values again. Throws InputError for any other ${...}.
[[nodiscard]] Expansion expand_variables(std::string_view text, const Resolver& resolve);

[[nodiscard]] Resolver resolver_for(const Pairs& values);
[[nodiscard]] Resolver resolver_for(const Environment& values);

}  // namespace daisyflow
