// Checks on the raw text of a YAML file. They find the mistakes that yaml-cpp accepts silently, and
// explain the likely cause of those that it rejects.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "yaml/diagnostics.h"

namespace daisyflow {

// Returns false, with an error, if the text should not be parsed at all.
[[nodiscard]] bool precheck_yaml_text(Diagnostics& diagnostics);

// Reports an unterminated quote, a tag or a template in the scalar at `offset`. Returns its extent.
[[nodiscard]] Position inspect_scalar(std::size_t offset, const std::string& value,
                                      Diagnostics& diagnostics);

// Returns "~" or "null" if that is the key or value at `offset`, and otherwise an empty string.
[[nodiscard]] std::string null_spelling(std::string_view source, std::size_t offset, bool is_key);

// Reports a tab in the indentation of the line, and returns whether there was one.
bool refuse_tab_indent(Position position, Diagnostics& diagnostics);

void explain_syntax_error(std::size_t offset, const std::string& parser_error,
                          Diagnostics& diagnostics);

[[nodiscard]] std::string too_deep_message();
[[nodiscard]] std::string tag_message();

}  // namespace daisyflow
