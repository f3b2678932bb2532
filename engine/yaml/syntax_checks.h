// What only the text of a YAML file shows: the slips that yaml-cpp lets through in silence, and
// the likely cause of those that it refuses.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "yaml/diagnostics.h"

namespace daisyflow {

// Whether the text is fit to be parsed at all.
[[nodiscard]] bool precheck_yaml_text(Diagnostics& diagnostics);

// Reports an unterminated quote, a tag or a template in the scalar at `offset`; gives its extent.
[[nodiscard]] Position inspect_scalar(std::size_t offset, const std::string& value,
                                      Diagnostics& diagnostics);

// "~" or "null" where one stands as a key or a value at `offset`, else nothing.
[[nodiscard]] std::string null_spelling(std::string_view source, std::size_t offset, bool is_key);

// Whether it found a tab before the first word of that line.
bool refuse_tab_indent(Position position, Diagnostics& diagnostics);

void explain_syntax_error(std::size_t offset, const std::string& parser_error,
                          Diagnostics& diagnostics);

[[nodiscard]] std::string too_deep_message();
[[nodiscard]] std::string tag_message();

}  // namespace daisyflow
