// The report for a pull request's comment, a mail or a chat. Whatever a user or a program wrote
// stands in code spans, where it is neither markup nor a mention.
#pragma once

#include <string>

#include "model/run_report.h"

namespace daisyflow {

[[nodiscard]] std::string markdown_report(const Report& report);

// For trouble that has no run to report it.
[[nodiscard]] std::string markdown_notice(const std::string& workflow, const std::string& text);

}  // namespace daisyflow
