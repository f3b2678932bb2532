#include "metrics/output.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/json.h"
#include "base/text.h"
#include "base/units.h"

namespace daisyflow {
namespace {

using nlohmann::json;

struct Matches {
    std::size_t count = 0;
    std::string first;
    std::string last;

    void add(std::string_view text) {
        if (count++ == 0) first = text;
        last = text;
    }
};

// Whether `text` is a JSON document at all.
bool add_from_document(std::string_view text, const json::json_pointer& pointer, Matches& matches) {
    const json document = json::parse(text, nullptr, false);
    if (document.is_discarded()) return false;
    if (!document.contains(pointer)) return true;
    const json& value = document.at(pointer);
    if (value.is_string()) {
        matches.add(value.get<std::string>());
    } else {
        matches.add(value.is_structured() ? std::string("an ") + value.type_name() : value.dump());
    }
    return true;
}

// One document, or one to a line among other lines, or one with other lines around it.
void add_from_json(std::string_view text, const std::string& pointer_text, Matches& matches) {
    const json::json_pointer pointer(pointer_text);
    if (add_from_document(text, pointer, matches)) return;
    std::size_t opening = std::string_view::npos;
    for (std::size_t start = 0; start < text.size();) {
        const auto end = std::min(text.find('\n', start), text.size());
        const std::string_view line = text.substr(start, end - start);
        const bool is_whole = trim(line).starts_with('{') && trim(line).ends_with('}');
        if (line.starts_with('{') || line.starts_with('[') ||
            (is_whole && opening == std::string_view::npos)) {
            const bool is_json = add_from_document(line, pointer, matches);
            // To pass over it would make an earlier line the last match. Python prints NaN so.
            if (!is_json && is_whole &&
                line.find('"' + pointer.back() + '"') != std::string_view::npos) {
                throw BadOutput(fmt::format("this line is not valid JSON: {}",
                                            shortened(printable(line), 100)));
            }
            if (!is_json && !is_whole) opening = start;
        } else if (opening != std::string_view::npos &&
                   (line.starts_with('}') || line.starts_with(']'))) {
            add_from_document(text.substr(opening, end - opening), pointer, matches);
            opening = std::string_view::npos;
        }
        start = end + 1;
    }
}

}  // namespace

Extractor::Extractor(const Extraction& extraction) : extraction_(&extraction) {
    if (!extraction.pointer) pattern_.emplace(extraction.pattern);
}

double Extractor::read(const std::vector<std::string_view>& texts, const std::string& place) const {
    const Extraction& wanted = *extraction_;
    const std::string what = wanted.pointer.value_or(wanted.pattern);
    Matches matches;
    for (const std::string_view text : texts) {
        if (pattern_) {
            pattern_->for_each_match(text, [&](std::string_view match) { matches.add(match); });
            continue;
        }
        try {
            add_from_json(text, what, matches);
        } catch (const json::exception&) {
            throw BadOutput(fmt::format("extract '{}': '{}' is not a JSON pointer; write ~ as ~0",
                                        wanted.name, what));
        }
    }
    if (matches.count == 0) {
        throw BadOutput(
            fmt::format("extract '{}': '{}' matches nothing in {}", wanted.name, what, place));
    }
    if (matches.count > 1 && wanted.match == Extraction::Match::only) {
        throw BadOutput(fmt::format(
            "extract '{}': '{}' matches {} times in {}; add 'match: first' or 'match: last'",
            wanted.name, what, matches.count, place));
    }
    const std::string& found =
        wanted.match == Extraction::Match::first ? matches.first : matches.last;
    std::string number = lower_case(found);
    std::replace(number.begin(), number.end(), 'd', 'e');  // Fortran prints 1.5D-03
    const auto value = parse_number(number);
    if (!value || !std::isfinite(*value * wanted.scale)) {
        throw BadOutput(fmt::format("extract '{}': found '{}', which is not a finite number",
                                    wanted.name, shortened(printable(found), 60)));
    }
    return *value * wanted.scale;
}

}  // namespace daisyflow
