#include "metrics/output/metric_extractor.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "metrics/output/json_pointer_values.h"
#include "metrics/output/quantity_parser.h"

namespace daisyflow {
namespace {

// One place where the figure is printed.
struct Found {
    const PrintedText* text = nullptr;
    std::string_view where;  // lies in the text
    Pattern::Match match;
    JsonValue value;             // in place of the match
    bool is_non_number = false;  // nan or the like, which the pattern itself does not match
};

// If a progress line is redrawn, only its last state counts, unless the first match is asked for.
struct Matches {
    bool wants_only_one = false;
    std::size_t count = 0;
    std::size_t in_last_line = 0;
    Found first;
    Found last;

    void add(Found found) {
        const bool is_same_text = found.text == last.text;
        const bool replaces = is_same_text && found.text->is_overwritten(last.where, found.where);
        // Beside a figure that is printed once, "norm: inf" is a setting or a heading.
        if (wants_only_one && count > 0 && !replaces) {
            if (found.is_non_number) return;
            if (last.is_non_number && count == 1) count = in_last_line = 0;
        }
        if (count == 0) first = found;
        if (replaces) count -= in_last_line;
        const bool is_same_line =
            is_same_text &&
            !contains(std::string_view(last.where.begin(), found.where.begin()), '\n');
        in_last_line = is_same_line ? in_last_line + 1 : 1;
        ++count;
        last = std::move(found);
    }
};

// Whether the pattern would find a figure in the line if `word` were a number. A pattern without a
// label would find one in any line.
bool stands_for_figure(const Pattern& pattern, std::string_view line, std::string_view word) {
    static const Pattern letter(R"(\pL)");
    const bool is_banner = trim(line).starts_with('*');
    if (is_banner || pattern.found_in(line)) return false;
    const std::size_t at = offset_in(line, word);
    return std::ranges::any_of(Strings{"1", "1.1", "1.1e+01"}, [&](const std::string& number) {
        const std::string changed = std::string(line).replace(at, word.size(), number);
        const auto match = pattern.find(changed);
        if (!match || match->group != number || offset_in(changed, match->group) != at)
            return false;
        std::string label(match->whole);
        return letter.found_in(label.erase(offset_in(match->whole, match->group), number.size()));
    });
}

// `loss ([\d.]+)` does not match "loss nan", which would make an earlier line the last match.
void add_non_numbers(const PrintedText& text, std::string_view part, const Pattern& pattern,
                     Matches& matches) {
    static const Pattern non_number(R"([-+]?\b(?i:nan|inf|infinity)\b|\*{3,})");
    constexpr std::size_t reach = 200;
    for (auto word = non_number.next(part); word; word = non_number.next(part, word)) {
        const std::size_t at = offset_in(text.text(), word->whole);
        const std::size_t from = at - std::min(at, reach);
        const std::string_view near =
            text.text().substr(from, at - from + word->whole.size() + reach);
        if (stands_for_figure(pattern, lines_around(near, word->whole), word->whole))
            matches.add(
                {.text = &text, .where = word->whole, .match = *word, .is_non_number = true});
    }
}

void add_matches(const PrintedText& text, const Pattern& pattern, Matches& matches) {
    const std::string_view all = text.text();
    std::size_t end = 0;
    for (auto match = pattern.next(all); match; match = pattern.next(all, match)) {
        const std::size_t begin = offset_in(all, match->whole);
        add_non_numbers(text, all.substr(end, begin - end), pattern, matches);
        matches.add({&text, match->group, *match});
        end = begin + match->whole.size();
    }
    add_non_numbers(text, all.substr(end), pattern, matches);
}

// `\d+` matches twice in 1.5, which is one figure.
bool are_one_number(const Matches& matches, const Pattern& pattern, const Extraction& wanted) try {
    const Capture first(matches.first.text->text(), pattern, matches.first.match);
    const Capture last(matches.last.text->text(), pattern, matches.last.match);
    return first.line.data() == last.line.data() &&
           span_of_number(first, wanted) == span_of_number(last, wanted);
} catch (const BadOutput&) {
    return false;
}

Quantity read_json(const Found& found, const Extraction& wanted) {
    const JsonValue& value = found.value;
    if (value.is_broken) {
        throw BadOutput(fmt::format("the document that starts here is not valid JSON: {}",
                                    quote_line(found.text->text(), found.where)));
    }
    const std::string text = value.text + " " + value.unit;
    return read_quantity(Capture(text, value.text.size()), wanted);
}

Quantity read_match(const Found& found, const Pattern& pattern, const Extraction& wanted) try {
    return read_quantity(Capture(found.text->text(), pattern, found.match), wanted);
} catch (const BadOutput& error) {
    throw BadOutput(fmt::format("{}. The line is: {}", error.what(),
                                quote_line(found.text->text(), found.where)));
}

}  // namespace

Extractor::Extractor(const Extraction& extraction) : extraction_(&extraction) {
    if (!extraction.pointer) pattern_.emplace(extraction.pattern);
}

Quantity Extractor::read(const std::vector<const PrintedText*>& texts,
                         const std::string& place) const try {
    const Extraction& wanted = *extraction_;
    const std::string what = wanted.pointer.value_or(wanted.pattern);
    Matches matches{.wants_only_one = wanted.match == Extraction::Match::only};
    for (const PrintedText* text : texts) {
        if (pattern_) {
            add_matches(*text, *pattern_, matches);
        } else {
            for_each_json_value(text->text(), what, [&](const JsonValue& value) {
                matches.add({.text = text, .where = value.document, .value = value});
            });
        }
    }
    if (matches.count == 0) throw BadOutput(fmt::format("'{}' matches nothing in {}", what, place));
    if (matches.count > 1 && wanted.match == Extraction::Match::only &&
        !(pattern_ && are_one_number(matches, *pattern_, wanted))) {
        throw BadOutput(
            fmt::format("'{}' matches {} times in {}; add 'match: first' or 'match: last'", what,
                        matches.count, place));
    }
    const Found& found = wanted.match == Extraction::Match::first ? matches.first : matches.last;
    return pattern_ ? read_match(found, *pattern_, wanted) : read_json(found, wanted);
} catch (const BadOutput& error) {
    throw BadOutput(fmt::format("extract '{}': {}", extraction_->name, error.what()));
}

}  // namespace daisyflow
