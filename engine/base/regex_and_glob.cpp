#include "base/regex_and_glob.h"

#include <fmt/core.h>
#include <fnmatch.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>

#include "base/error.h"

namespace daisyflow {

Pattern::Pattern(const std::string& expression) {
    constexpr std::string_view multi_line = "(?m)";
    RE2::Options options(RE2::Quiet);
    options.set_max_mem(1 << 20);  // which also bounds the time that compiling takes
    compiled_ = std::make_shared<const RE2>(std::string(multi_line) + expression, options);
    if (compiled_->ok()) return;
    std::string why = compiled_->error();
    if (const auto at = why.find(multi_line); at != std::string::npos)
        why.erase(at, multi_line.size());
    throw InputError(fmt::format(
        "this is not a regular expression in RE2's syntax ({}); put a backslash before a ( ) [ + "
        "or * that is meant as text",
        why));
}

int Pattern::groups() const {
    return compiled_->NumberOfCapturingGroups();
}

bool Pattern::found_in(std::string_view text) const {
    return RE2::PartialMatch({text.data(), text.size()}, *compiled_);
}

std::optional<Pattern::Match> Pattern::find(std::string_view text, std::size_t from) const {
    const int wanted = std::min(groups(), 1);
    std::array<re2::StringPiece, 2> match{};
    if (!compiled_->Match({text.data(), text.size()}, from, text.size(), RE2::UNANCHORED,
                          match.data(), wanted + 1))
        return std::nullopt;
    const std::string_view whole(match[0].data(), match[0].size());
    const re2::StringPiece group = match.at(wanted);
    if (group.data() == nullptr) return Match{whole, whole.substr(0, 0)};
    return Match{whole, {group.data(), group.size()}};
}

std::optional<Pattern::Match> Pattern::next(std::string_view text,
                                            const std::optional<Match>& previous) const {
    const auto end_of = [&](const Match& match) {
        return static_cast<std::size_t>(match.whole.data() - text.data()) + match.whole.size();
    };
    for (std::size_t from = previous ? end_of(*previous) : 0; from < text.size();) {
        const auto match = find(text, from);
        if (!match || !match->whole.empty()) return match;
        from = end_of(*match) + 1;
    }
    return std::nullopt;
}

void Pattern::for_each_match(std::string_view text,
                             const std::function<void(std::string_view)>& visit) const {
    for (auto match = next(text); match; match = next(text, match)) visit(match->group);
}

bool matches_glob(std::string_view glob, const std::string& text) {
    // Brackets are part of a case's id, not a set of characters.
    std::string escaped;
    for (const char letter : glob) {
        if (letter == '[' || letter == '\\') escaped += '\\';
        escaped += letter;
    }
    return ::fnmatch(escaped.c_str(), text.c_str(), 0) == 0;
}

}  // namespace daisyflow
