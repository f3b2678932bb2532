// Regular expressions and globs. RE2 matches in linear time and cannot overflow the stack.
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

    // Both views point into the searched text, even when they are empty.
    struct Match {
        std::string_view whole;
        std::string_view group;  // the first group, or the whole match if there is none
    };

    // Finds the first match that starts at offset `from` or later.
    [[nodiscard]] std::optional<Match> find(std::string_view text, std::size_t from = 0) const;

    // Finds the first non-empty match, after `previous` if that is given.
    [[nodiscard]] std::optional<Match> next(std::string_view text,
                                            const std::optional<Match>& previous = {}) const;

    // Calls `visit` with the group of each non-empty match.
    void for_each_match(std::string_view text,
                        const std::function<void(std::string_view)>& visit) const;

private:
    std::shared_ptr<const re2::RE2> compiled_;
};

// In `glob`, * matches any text and ? any one character.
[[nodiscard]] bool matches_glob(std::string_view glob, const std::string& text);

}  // namespace daisyflow
