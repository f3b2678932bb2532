#include "workflow/selection_flags.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "workflow/matrix_reader.h"

namespace daisyflow {
namespace {

[[noreturn]] void refuse_argument(const char* flag, const std::string& argument,
                                  const std::string& why) {
    throw InputError(fmt::format("{} {}: {}", flag, shortened(printable(argument), 80), why));
}

Yaml scalar_node(std::string_view text, bool is_quoted) {
    return std::make_shared<const YamlNode>(
        YamlNode{.kind = YamlNode::Kind::scalar, .text = std::string(text), .quoted = is_quoted});
}

// Removes the first value from `rest`. Only a range in braces is parsed as YAML, so that #, : and
// the like are plain text.
Yaml take_value(std::string_view& rest) {
    const char first = rest.empty() ? ',' : rest.front();
    if (first != '"' && first != '\'' && first != '{') {
        const std::string_view text = rest.substr(0, rest.find(','));
        if (text.empty())
            throw InputError("a value is missing; write \"\" if an empty one is meant");
        rest.remove_prefix(text.size());
        return scalar_node(trim(text), false);
    }
    const auto end = rest.find(first == '{' ? '}' : first, 1);
    if (end == std::string_view::npos)
        throw InputError(fmt::format("the {} is not closed; close it, or quote the value", first));
    const std::string_view whole = rest.substr(0, end + 1);
    rest = trim(rest.substr(whole.size()));
    if (!rest.empty() && rest.front() != ',')
        throw InputError("a comma must follow a quoted value or a range; quote the whole value");
    if (first != '{') return scalar_node(whole.substr(1, end - 1), true);
    Diagnostics diagnostics("");
    Yaml range = parse_yaml(whole, diagnostics);
    if (diagnostics.failed() || !range || range->find("from") == nullptr)
        throw InputError(
            "write a range as {from: 1, to: 8, factor: 2}, or quote this if it is text");
    return range;
}

void add_values(std::string_view rest, std::vector<Yaml>& values) {
    if (find_invalid_utf8(rest) != std::string_view::npos)
        throw InputError("this is not UTF-8; change the terminal's encoding");
    rest = trim(rest);
    if (rest.starts_with('[') && rest.ends_with(']')) rest = trim(rest.substr(1, rest.size() - 2));
    values.push_back(take_value(rest));
    while (!rest.empty()) {
        rest = trim(rest.substr(1));
        values.push_back(take_value(rest));
    }
}

// The values are read as an axis of a matrix is. A name that is given again gets more values.
Named<Strings> read_overrides(const Strings& arguments) {
    Named<YamlNode> lists;
    for (const std::string& argument : arguments) {
        const auto equals = argument.find('=');
        const std::string name(trim(std::string_view(argument).substr(0, equals)));
        if (equals == std::string::npos || name.empty())
            refuse_argument("--set", argument, "write a parameter and its values, as in n=64,128");
        auto list = std::ranges::find(lists, name, &Named<YamlNode>::value_type::first);
        if (list == lists.end())
            list = lists.emplace(lists.end(), name, YamlNode{.kind = YamlNode::Kind::list});
        try {
            add_values(std::string_view(argument).substr(equals + 1), list->second.items);
        } catch (const InputError& error) {
            refuse_argument("--set", argument, error.what());
        }
    }
    Named<Strings> overrides;
    std::size_t budget = max_combinations;
    for (auto& [name, list] : lists) {
        Diagnostics diagnostics("--set " + name);
        const Field field(std::make_shared<const YamlNode>(std::move(list)), {name}, diagnostics);
        overrides.emplace_back(name, read_axis(field, budget));
        if (diagnostics.failed()) throw InputError(diagnostics.errors().front());
    }
    return overrides;
}

}  // namespace

void add_to_selection(const SelectionFlags& flags, CaseSelection& selection) {
    selection.overrides = read_overrides(flags.set);
    selection.excluded = flags.excluded;
    for (const std::string& tag : flags.tags) {
        const auto equals = tag.find('=');
        if (tag.empty() || equals == 0 || equals == tag.size() - 1)
            refuse_argument("--tag", tag, "write a tag's name, or its name and value: size=small");
        selection.tags.emplace_back(tag.substr(0, equals),
                                    equals == std::string::npos ? "" : tag.substr(equals + 1));
    }
}

}  // namespace daisyflow
