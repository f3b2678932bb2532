// Escapes text for the HTML and JUnit reports.
#pragma once

#include <string>
#include <string_view>

namespace daisyflow {

// The result is safe in HTML and XML, as an element's content or in a double-quoted attribute.
[[nodiscard]] std::string escaped(std::string_view text);

}  // namespace daisyflow
