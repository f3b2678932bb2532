#include "metrics/output/pattern_capture.h"

#include <utf8.h>

#include <string>

#include "base/text.h"
#include "metrics/output/terminal_text_cleanup.h"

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

Capture::Capture(std::string_view text, std::string_view value, std::size_t size)
    : output(text),
      line(value),
      match{0, size},
      group(trimmed_span_of(value, value.substr(0, size))) {}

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

}  // namespace daisyflow
