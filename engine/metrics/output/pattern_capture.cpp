#include "metrics/output/pattern_capture.h"

#include <utf8.h>

#include "base/text.h"
#include "metrics/output/terminal_text_cleanup.h"
#include "model/unit_conversion.h"

namespace daisyflow {
namespace {

Span span_of(std::string_view line, std::string_view part) {
    return {offset_in(line, part), offset_in(line, part) + part.size()};
}

Span trimmed_span_of(std::string_view line, std::string_view part) {
    return span_of(line, trim(part).empty() ? part.substr(0, 0) : trim(part));
}

}  // namespace

Capture::Capture(std::string_view text, const Pattern& regex, const Pattern::Match& found)
    : output(text),
      line(lines_around(text, found.whole)),
      match(span_of(line, found.whole)),
      group(trimmed_span_of(line, found.group)),
      pattern(&regex) {}

Capture::Capture(std::string_view value, std::size_t size)
    : line(value), match{0, size}, group(trimmed_span_of(value, value.substr(0, size))) {}

bool Capture::matches_with(Span part, std::string_view other) const {
    if (pattern == nullptr) return true;
    const std::string changed = std::string(line).replace(part.begin, part.end - part.begin, other);
    const auto found = pattern->find(changed, match.begin);
    const std::size_t moved =
        part.begin < group.begin ? group.begin + changed.size() - line.size() : group.begin;
    return found && trimmed_span_of(changed, found->group).begin == moved;
}

bool Capture::asks_for(std::size_t offset) const {
    if (!match.holds(offset) || group.holds(offset)) return false;
    const auto* next = line.begin() + offset;
    utf8::unchecked::next(next);
    // A wildcard such as \w, \S or \D takes the replacement as it took the original.
    return !matches_with({offset, static_cast<std::size_t>(next - line.begin())},
                         has_digit_at(offset) ? "x" : "~");
}

bool Capture::asks_for_digits(std::size_t offset) const {
    const auto is_outside = [&](std::size_t at) {
        return has_digit_at(at) && match.holds(at) && !group.holds(at);
    };
    if (pattern == nullptr || !is_outside(offset)) return false;
    std::string changed(line);
    for (std::size_t at = offset; is_outside(at); ++at) changed[at] = '~';
    for (std::size_t at = offset; is_outside(at); --at) changed[at] = '~';
    const auto found = pattern->find(changed, match.begin);
    return !found || span_of(changed, found->whole) != match ||
           trimmed_span_of(changed, found->group) != group;
}

std::optional<UnitWord> Capture::word_after(std::size_t offset) const {
    static const Pattern form(
        R"(\A(?: *(?:±|\+/?-) *[\d.]+(?:[eE][-+]?\d+)?|[-–][\d.]+)?[ \t\x{A0}\x{202F}\x{2009}]*[\[(]?)"
        R"(((?:per |/)?[\pL%\x{FFFD}]+(?:(?: ?/ ?| per )[\pLµ]+)*))");
    static const Pattern goes_on(R"(\A(?:[\d_=]|-\pL|\.\pL|\(\w))");
    static const Pattern number_follows(
        R"(\A[ \t]*[:=]?[ \t]*(?:[-+]?\.?\d|[(\[] *[-+]?[\d.]+(?:[eE][-+]?\d+)? *[)\]]))");
    static const Pattern value_follows(R"(\A[ \t]*[:=][ \t]*[-+]?\.?\d)");
    static const Pattern maximum(R"(\b(?i:max))");
    static const Strings also_labels{"min", "second", "hour", "day", "h", "m", "k", "g", "t", "p"};
    const auto found = form.find(line.substr(offset));
    if (!found) return std::nullopt;
    const std::size_t begin = offset_in(line, found->group);
    UnitWord word{.text = std::string(found->group),
                  .span = {begin, begin + found->group.size()},
                  .is_attached = begin == offset,
                  .is_far = before(begin).ends_with("  ") || before(begin).ends_with('\t')};
    // Micro is the only prefix outside ASCII, in whichever encoding.
    if (word.text.starts_with(replacement_character))
        word.text.replace(0, replacement_character.size(), "µ");
    if (word.text.starts_with("per ")) word.text.replace(0, word.text.find(' ') + 1, "/");
    const std::string_view after = line.substr(word.span.end);
    if (goes_on.found_in(after)) return std::nullopt;
    if (word.is_attached) return word;
    const std::string first = lower_case(unit_parts(word.text)[0]);
    if (first == "min" && maximum.found_in(line)) return std::nullopt;
    if (contains(also_labels, lower_case(word.text)) && number_follows.found_in(after))
        return std::nullopt;
    if (value_follows.found_in(after) && (word.is_far || !is_multiple(word.text)))
        return std::nullopt;
    return word;
}

bool Capture::has_unit_at(std::size_t offset) const {
    const auto word = word_after(offset);
    return word && is_unit(word->text);
}

}  // namespace daisyflow
