// Helpers for nlohmann::json. Only the files that read or write JSON include this header.
#pragma once

#include <nlohmann/json.hpp>

#include <optional>
#include <string>

namespace daisyflow {

// Prints JSON on one line. A byte that is not UTF-8 becomes U+FFFD instead of an exception.
template <typename Json>
[[nodiscard]] std::string json_line(const Json& value) {
    return value.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace daisyflow

template <typename Value>
struct nlohmann::adl_serializer<std::optional<Value>> {
    template <typename Json>
    static void to_json(Json& json, const std::optional<Value>& value) {
        json = value ? Json(*value) : Json(nullptr);
    }
    template <typename Json>
    static void from_json(const Json& json, std::optional<Value>& value) {
        value = json.is_null() ? std::nullopt : std::optional(json.template get<Value>());
    }
};

// Stores a struct under its members' names, so renaming a member loses its stored value. A member
// that the text lacks keeps its default, so adding one needs no new format.
#define DAISYFLOW_JSON(...) NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(__VA_ARGS__)
