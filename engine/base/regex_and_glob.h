// Users' regular expressions, in RE2's syntax: linear time, and no stack overflow on a long line.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace re2 {
class RE2;
}

namespace daisyflow {

class Pattern {
public:
    // ^ and $ match at every line. Throws InputError.
    explicit Pattern(const std::string& expression);

    [[nodiscard]] int groups() const;
    [[nodiscard]] bool found_in(std::string_view text) const;

    // Both lie in the text that was searched, also where they are empty.
    struct Match {
        std::string_view whole;
        std::string_view group;  // the first, or the whole match if there is no group
    };

    // The first match that starts at `from` or later.
    [[nodiscard]] std::optional<Match> find(std::string_view text, std::size_t from = 0) const;

    // The first match that is not empty: after `previous`, if that is given.
    [[nodiscard]] std::optional<Match> next(std::string_view text,
                                            const std::optional<Match>& previous = {}) const;

    // Hands over the group of each match that is not empty.
    void for_each_match(std::string_view text,
                        const std::function<void(std::string_view)>& visit) const;

private:
    std::shared_ptr<const re2::RE2> compiled_;
};

// Whether `text` fits a pattern in which * is any text and ? any one character.
[[nodiscard]] bool matches_glob(std::string_view glob, const std::string& text);

}  // namespace daisyflow
