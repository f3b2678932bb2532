// Converts values for the JSON that daisyflow prints, in which an absent value is null.
#pragma once

#include "base/json.h"
#include "base/named_values.h"

namespace daisyflow {

using Json = nlohmann::ordered_json;

[[nodiscard]] inline Json text_or_null(const std::string& text) {
    return text.empty() ? Json() : Json(text);
}

template <typename Number>
[[nodiscard]] Json number_or_null(Number number) {
    return number == 0 ? Json() : Json(number);
}

template <typename Value>
[[nodiscard]] Json object_of(const Named<Value>& pairs) {
    Json object = Json::object();
    for (const auto& [name, value] : pairs) object[name] = value;
    return object;
}

}  // namespace daisyflow
