#include "base/hostlist.h"

#include <fmt/core.h>

#include <cstdint>
#include <tuple>
#include <unordered_set>

#include "base/error.h"
#include "base/text.h"

namespace daisyflow {
namespace {

constexpr std::size_t most_names = 1'000'000;
constexpr std::size_t most_digits = 18;
constexpr std::string_view decimal_digits = "0123456789";

[[noreturn]] void refuse(std::string_view text, std::string_view why) {
    throw InputError(fmt::format("'{}' is not a list of nodes: {}; write one like 'node[01-08,12]'",
                                 shortened(printable(text), 80), why));
}

bool is_number(std::string_view text) {
    return !text.empty() && text.size() <= most_digits &&
           text.find_first_not_of(decimal_digits) == std::string_view::npos;
}

std::string padded(std::uint64_t number, std::size_t width) {
    return fmt::format("{:0{}}", number, width);
}

// Expands ranges such as "01-03,7".
Strings numbers_in(std::string_view ranges, std::string_view whole) {
    Strings numbers;
    for (const std::string& range : split(ranges, ",")) {
        const auto dash = range.find('-');
        const std::string first = range.substr(0, dash);
        const std::string last = dash == std::string::npos ? first : range.substr(dash + 1);
        if (!is_number(first) || !is_number(last) || std::stoull(first) > std::stoull(last))
            refuse(whole,
                   fmt::format("'{}' is not an ascending range", shortened(printable(range), 40)));
        if (numbers.size() + (std::stoull(last) - std::stoull(first)) >= most_names)
            refuse(whole, "it has over a million");
        for (auto number = std::stoull(first); number <= std::stoull(last); ++number)
            numbers.push_back(padded(number, first.size()));
    }
    if (numbers.empty()) refuse(whole, "its brackets are empty");
    return numbers;
}

// Takes one item, which may have several brackets, off the front.
Strings take_item(std::string_view& rest, std::string_view whole) {
    Strings names{""};
    while (true) {
        const auto stop = std::min(rest.find_first_of("[], \t\n"), rest.size());
        for (std::string& name : names) name += rest.substr(0, stop);
        const char next = stop < rest.size() ? rest[stop] : ',';
        rest.remove_prefix(std::min(stop + 1, rest.size()));
        const auto close = rest.find(']');
        if (next == ']' || (next == '[' && close == std::string_view::npos))
            refuse(whole, "its brackets do not match");
        if (next != '[') return names;
        const Strings numbers = numbers_in(rest.substr(0, close), whole);
        if (names.size() * numbers.size() > most_names) refuse(whole, "it has over a million");
        for (const std::string& start : std::exchange(names, {})) {
            for (const std::string& number : numbers) names.push_back(start + number);
        }
        rest.remove_prefix(close + 1);
    }
}

// A name, split into its stem and its trailing digits.
struct Numbered {
    explicit Numbered(std::string_view name) : stem(name) {
        const std::string_view end = name.substr(name.find_last_not_of(decimal_digits) + 1);
        if (!is_number(end)) return;
        stem.remove_suffix(end.size());
        text = end;
        number = std::stoull(std::string(end));
    }
    std::string_view stem;
    std::string_view text;
    std::uint64_t number = 0;
};

}  // namespace

Strings parse_hostlist(std::string_view text) {
    Strings names;
    std::unordered_set<std::string> seen{""};
    for (std::string_view rest = text; !rest.empty();) {
        for (std::string& name : take_item(rest, text)) {
            if (seen.insert(name).second) names.push_back(std::move(name));
        }
        if (names.size() > most_names) refuse(text, "it has over a million");
    }
    return names;
}

std::string pinned_place(const std::string& partition, const Strings& nodes) {
    return nodes.empty() ? partition : partition + "/" + join(nodes, "+");
}

bool is_earlier_node(std::string_view one, std::string_view other) {
    const auto key = [](const Numbered& name) {
        return std::tuple(name.stem, name.text.size(), name.number);
    };
    return key(Numbered(one)) < key(Numbered(other));
}

std::string format_hostlist(Strings names) {
    std::ranges::sort(names, is_earlier_node);
    names.erase(std::unique(names.begin(), names.end()), names.end());
    Strings items;
    for (std::size_t i = 0; i < names.size();) {
        const std::size_t start = i;
        const Numbered head(names[i]);
        Strings ranges;
        while (i < names.size() && !head.text.empty() && Numbered(names[i]).stem == head.stem) {
            const Numbered first(names[i]);
            Numbered last = first;
            for (++i; i < names.size(); ++i) {
                const Numbered next(names[i]);
                if (next.stem != head.stem ||
                    next.text != padded(last.number + 1, first.text.size()))
                    break;
                last = next;
            }
            ranges.push_back(first.number == last.number
                                 ? std::string(first.text)
                                 : fmt::format("{}-{}", first.text, last.text));
        }
        i = std::max(i, start + 1);
        items.push_back(i == start + 1 ? names[start]
                                       : fmt::format("{}[{}]", head.stem, join(ranges, ",")));
    }
    return join(items, ",");
}

}  // namespace daisyflow
