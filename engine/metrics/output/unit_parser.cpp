#include "metrics/output/unit_parser.h"

#include "base/text.h"
#include "metrics/output/terminal_text_cleanup.h"
#include "model/unit_conversion.h"

namespace daisyflow {

std::optional<UnitWord> word_after(std::string_view line, std::size_t offset) {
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
    const std::string_view before = line.substr(0, begin);
    UnitWord word{.text = std::string(found->group),
                  .span = {begin, begin + found->group.size()},
                  .is_attached = begin == offset,
                  .is_far = before.ends_with("  ") || before.ends_with('\t')};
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

bool has_unit_at(std::string_view line, std::size_t offset) {
    const auto word = word_after(line, offset);
    return word && is_unit(word->text);
}

}  // namespace daisyflow
