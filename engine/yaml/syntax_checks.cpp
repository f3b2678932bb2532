#include "yaml/syntax_checks.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/environment_variables.h"
#include "base/text.h"
#include "yaml/parser.h"

namespace daisyflow {
namespace {

constexpr auto npos = std::string_view::npos;
constexpr const char* no_break_message = "this is a no-break space; replace it with a plain space";

std::size_t line_start(std::string_view source, std::size_t offset) {
    return source.substr(0, offset).rfind('\n') + 1;
}

std::size_t line_end(std::string_view source, std::size_t offset) {
    return std::min(source.find('\n', offset), source.size());
}

std::size_t closing_quote(std::string_view source, std::size_t opening) {
    const char quote = source[opening];
    for (std::size_t at = opening + 1; at < source.size(); ++at) {
        if (quote == '"' ? source[at] == '\\' : source.substr(at).starts_with("''")) {
            ++at;
        } else if (source[at] == quote) {
            return at;
        }
    }
    return npos;
}

// Skips an anchor and the one tag that is allowed, !!str.
std::size_t skip_properties(std::string_view source, std::size_t offset) {
    while (offset < source.size() &&
           (source[offset] == '&' || source.substr(offset).starts_with("!!str"))) {
        offset = source.find_first_not_of(" \t\n", source.find_first_of(" \t\n", offset));
    }
    return std::min(offset, source.size());
}

// Reports the first "${{ ... }}" in source[from, to).
bool refuse_template(std::size_t from, std::size_t to, Diagnostics& diagnostics) {
    const std::string_view text = std::string_view(diagnostics.text()).substr(from, to - from);
    const auto start = text.find("${{");
    if (start == npos) return false;
    const std::string_view rest = text.substr(start, line_end(text, start) - start);
    const auto close = std::min(rest.find("}}"), rest.size());
    const std::string_view inside = trim(rest.substr(3, close - 3));
    const std::string_view name = inside.substr(inside.rfind('.') + 1);
    diagnostics.error({from + start, close + 2},
                      fmt::format("there are no ${{{{ }}}} templates: parameters are environment "
                                  "variables, so write ${}",
                                  is_variable_name(name) ? name : "name"));
    return true;
}

// Finds a quote that opens a value and is not closed on its line. It usually causes an error below.
std::size_t stray_quote_before(std::string_view source, std::size_t offset) {
    for (std::size_t start = 0; start <= offset && start < source.size();) {
        const auto end = line_end(source, start);
        const std::string_view line = source.substr(start, end - start);
        const auto colon = line.find(": ");
        const auto value = colon == npos ? npos : line.find_first_not_of(' ', colon + 1);
        if (value != npos && contains(std::string_view("'\""), line[value]) &&
            !trim(line).starts_with('#') && closing_quote(line, value) == npos) {
            return start + value;
        }
        start = end + 1;
    }
    return npos;
}

// Two stray quotes are valid YAML, and everything between them becomes one value.
void warn_of_swallowed_keys(Position quoted, Diagnostics& diagnostics) {
    const Strings lines =
        split(std::string_view(diagnostics.text()).substr(quoted.offset, quoted.length), "\n");
    for (std::size_t i = 1; i < lines.size(); ++i) {
        const std::string word = split(lines[i] + " .", " ").front();
        if (!word.ends_with(':') || !is_variable_name(word.substr(0, word.size() - 1))) continue;
        diagnostics.warn(
            {quoted.offset},
            fmt::format(
                "this quote runs on over '{}' to line {}; close it if that is meant as a key", word,
                diagnostics.line_of({quoted.offset + quoted.length - 1})));
        return;
    }
}

// Reports the no-break spaces and Markdown fences that come with text copied from a web page.
bool refuse_pasted_marks(std::size_t offset, Diagnostics& diagnostics) {
    const std::string_view source = diagnostics.text();
    if (const auto at = source.substr(0, line_end(source, offset)).find(":\u00a0"); at != npos) {
        diagnostics.error({at + 1, 2}, no_break_message);
        return true;
    }
    if (!source.substr(line_start(source, offset)).starts_with("```")) return false;
    diagnostics.error({offset, 3}, "this is a Markdown fence; remove it, and the other one");
    return true;
}

std::string explanation_of(const std::string& parser_error) {
    const Pairs explanations{
        {"illegal map value",
         "a key cannot start here; check the indentation, or quote the value if it holds ': '"},
        {"end of map not found",
         "this does not fit the keys above it; check the indentation, or quote the whole value if "
         "it starts with a quote or a bracket"},
        {"end of sequence not found", "this does not fit the list above it; check the indentation"},
        {"illegal block entry", "a list item cannot start here; put it on a line of its own"},
        {"end of sequence flow not found",
         "a ',' or ']' is missing; in [...], quote a value that holds any of , : ? [ ] { }"},
        {"end of map flow not found",
         "a ',' or '}' is missing; in {...}, quote a value that holds any of , : ? [ ] { }"},
        {"illegal flow end", "this bracket closes nothing; remove it, or quote the whole value"},
        {"unknown escape character",
         "double quotes give a backslash a meaning; use single quotes, as in '(\\d+)'"},
        {"the referenced anchor is not defined",
         "no anchor of this name is defined above; define it with &name, or quote a value that "
         "starts "
         "with *"},
        {"unknown token", "a value cannot start with this character; quote it"}};
    for (const auto& [start, explanation] : explanations) {
        if (parser_error.starts_with(start)) return explanation;
    }
    return "this is not valid YAML (" + parser_error + "); check the quotes and the indentation";
}

// yaml-cpp buffers a whole [...] or {...} before it reports any of it, so the limits on the tree
// come too late for a megabyte of brackets. No file within those limits has this much punctuation.
bool screen_punctuation(Diagnostics& diagnostics) {
    constexpr std::size_t most_unclosed = 1000;
    const std::string& source = diagnostics.text();
    std::size_t unclosed = 0;
    std::size_t marks = 0;
    for (std::size_t at = 0; at < source.size(); ++at) {
        const char letter = source[at];
        if (letter == '[' || letter == '{') ++unclosed;
        if ((letter == ']' || letter == '}') && unclosed > 0) --unclosed;
        if (unclosed > 0 && contains(std::string_view("[]{},:?"), letter)) ++marks;
        if (unclosed > most_unclosed) {
            diagnostics.error({at}, too_deep_message());
            return false;
        }
        if (marks > yaml_most_values) {
            diagnostics.error({at}, fmt::format("the file passes the limit of {} values; use a "
                                                "range, or split the file",
                                                yaml_most_values));
            return false;
        }
    }
    return true;
}

}  // namespace

bool precheck_yaml_text(Diagnostics& diagnostics) {
    const std::string& source = diagnostics.text();
    const auto control = std::ranges::find_if(
        source, [](unsigned char byte) { return byte < ' ' && byte != '\n' && byte != '\t'; });
    if (control != source.end()) {
        diagnostics.error({static_cast<std::size_t>(control - source.begin())},
                          "this is a control character; remove it");
        return false;
    }
    return screen_punctuation(diagnostics);
}

Position inspect_scalar(std::size_t offset, const std::string& value, Diagnostics& diagnostics) {
    const std::string_view source = diagnostics.text();
    const auto start = skip_properties(source, offset);
    Position position{start, value.size()};
    if (start == source.size()) return position;
    if (source[start] == '!') {
        diagnostics.error({start}, tag_message());
    } else if (source[start] == '"' || source[start] == '\'') {
        const auto close = closing_quote(source, start);
        if (close == npos) diagnostics.error({start}, "this quote is never closed; close it");
        position.length = close == npos ? 1 : close - start + 1;
        warn_of_swallowed_keys(position, diagnostics);
    } else if (value.starts_with("\u00a0")) {
        diagnostics.error({start, 2}, no_break_message);
    }
    if (value.find("${{") != npos) refuse_template(start, source.size(), diagnostics);
    if (contains(value, '\0') || find_invalid_utf8(value) != npos) {
        diagnostics.error(position,
                          "an escape here gives a NUL or no character; use single quotes");
    }
    return position;
}

std::string null_spelling(std::string_view source, std::size_t offset, bool is_key) {
    const std::string_view rest = source.substr(skip_properties(source, offset));
    for (const std::string_view word : {"~", "null", "Null", "NULL"}) {
        if (!rest.starts_with(word)) continue;
        const auto next = rest.find_first_not_of(" \t", word.size());
        if (is_key || next == npos || contains(std::string_view("\n,]}#"), rest[next])) {
            return std::string(word);
        }
    }
    return "";
}

bool refuse_tab_indent(Position position, Diagnostics& diagnostics) {
    const std::string_view source = diagnostics.text();
    const auto start = line_start(source, position.offset);
    const auto first = source.find_first_not_of(' ', start);
    if (first == npos || source[first] != '\t') return false;
    diagnostics.error({first}, "YAML is indented with spaces; replace this tab with spaces");
    return true;
}

void explain_syntax_error(std::size_t offset, const std::string& parser_error,
                          Diagnostics& diagnostics) {
    const std::string_view source = diagnostics.text();
    offset = std::min(offset, source.size());
    if (refuse_tab_indent({offset}, diagnostics) || refuse_pasted_marks(offset, diagnostics))
        return;
    if (refuse_template(line_start(source, offset), line_end(source, offset), diagnostics)) return;
    if (const auto quote = stray_quote_before(source, offset); quote != npos) {
        diagnostics.error({quote}, "this quote is not closed on its line; close it");
        if (quote >= line_start(source, offset)) return;
    }
    diagnostics.error({offset}, explanation_of(parser_error));
}

std::string too_deep_message() {
    return fmt::format(
        "nesting passes the limit of {} levels; look for a bracket or an "
        "indentation that is never closed",
        yaml_most_depth);
}

std::string tag_message() {
    return "YAML reads a leading ! as a tag and drops it; quote the whole value";
}

}  // namespace daisyflow
