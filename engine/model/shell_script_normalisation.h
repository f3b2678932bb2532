// Normalises a shell script, so that a change of layout does not start a new history series.
#pragma once

#include <string>
#include <string_view>

namespace daisyflow {

// Removes what bash ignores: comments, empty lines, indentation, extra blanks between words, line
// breaks after a backslash, && or |, and needless braces in ${name}. Two scripts with the same
// normalised form behave alike. The text is kept unchanged from the first construct in which blanks
// may matter, such as a here-document.
[[nodiscard]] std::string normalised_script(std::string_view script);

}  // namespace daisyflow
