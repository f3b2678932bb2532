#include "report/output_formats.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/spelling_suggestion.h"
#include "base/text.h"
#include "report/csv.h"
#include "report/html/page.h"
#include "report/json.h"
#include "report/junit.h"
#include "report/markdown.h"
#include "report/text.h"

namespace daisyflow {
namespace {

// For the formats that need all of their text before they can begin, or that leave out what is
// too much.
template <std::string (*format)(const Report&)>
void in_one_piece(const Report& report, const Sink& sink) {
    sink(format(report));
}

}  // namespace

Formatter find_format(const std::string& name) {
    static const Named<Formatter> formats{{"text", in_one_piece<text_report>},
                                          {"json", json_report},
                                          {"markdown", in_one_piece<markdown_report>},
                                          {"junit", in_one_piece<junit_report>},
                                          {"csv", csv_report},
                                          {"html", in_one_piece<html_report>}};
    if (const Formatter* format = lookup(formats, lower_case(name))) return *format;
    throw InputError(
        fmt::format("unknown format '{}'; {}", name, suggestion(name, names_of(formats))));
}

}  // namespace daisyflow
