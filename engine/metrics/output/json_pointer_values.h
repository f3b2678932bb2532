// The values that a JSON pointer selects in a program's output.
#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace daisyflow {

struct JsonValue {
    std::string_view document;  // lies in the output
    std::string text;
    std::string unit;        // that a neighbouring key gives
    bool is_broken = false;  // the document is not valid JSON, but may have held the value
};

// A document starts on a line of its own, and other lines may stand between documents. NaN and
// Infinity are accepted as values. Throws BadOutput if `pointer` is no JSON pointer.
void for_each_json_value(std::string_view output, const std::string& pointer,
                         const std::function<void(const JsonValue&)>& visit);

}  // namespace daisyflow
