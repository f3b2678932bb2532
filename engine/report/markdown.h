// The Markdown report, for a pull request's comment, a mail or a chat. Text from users and programs
// goes in code spans, so that it cannot act as markup or mention anyone.
#pragma once

#include <string>

#include "model/run_report.h"

namespace daisyflow {

[[nodiscard]] std::string markdown_report(const Report& report);

// Formats an error that kept a run from being created.
[[nodiscard]] std::string markdown_notice(const std::string& workflow, const std::string& text);

}  // namespace daisyflow
