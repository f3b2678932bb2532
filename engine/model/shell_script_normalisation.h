// A shell script without its layout.
#pragma once

#include <string>
#include <string_view>

namespace daisyflow {

// Leaves out what bash ignores: comments, empty lines, indentation, further blanks between words,
// line breaks after a backslash, && or |, and needless braces in ${name}. Two scripts with the same
// plain form do the same. From the first construct on in which blanks may count, such as a
// here-document, the text is kept as it is.
[[nodiscard]] std::string normalised_script(std::string_view script);

}  // namespace daisyflow
