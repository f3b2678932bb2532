// The text that a pattern or a JSON pointer selected as a figure, with what stands around it.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "base/regex_and_glob.h"

namespace daisyflow {

// A part of a line, by offsets.
struct Span {
    std::size_t begin = 0;
    std::size_t end = 0;

    [[nodiscard]] std::string_view in(std::string_view line) const {
        return line.substr(begin, end - begin);
    }
    [[nodiscard]] bool holds(std::size_t offset) const { return offset >= begin && offset < end; }
    [[nodiscard]] bool holds(const Span& other) const {
        return other.begin >= begin && other.end <= end;
    }
    bool operator==(const Span&) const = default;
};

// The word, or the quotient of words, that follows a number. It need not be a unit.
struct UnitWord {
    std::string text;
    Span span;
    bool is_attached = false;  // no space stands before it
    bool is_far = false;       // a tab or several spaces do
};

struct Capture {
    // What `pattern` matched in `text`.
    Capture(std::string_view text, const Pattern& regex, const Pattern::Match& found);

    // The first `size` bytes of `value`, which comes from a JSON document. It has no `output`,
    // because the commas between JSON's values say nothing about the decimal mark.
    Capture(std::string_view value, std::size_t size);

    // Whether the pattern would still find this figure if `part` of the line read `other`.
    [[nodiscard]] bool matches_with(Span part, std::string_view other) const;

    // Whether the pattern asks for this very character outside its group: `,(\d+)` asks for the
    // comma, but `.*(\d+)` only passes over it.
    [[nodiscard]] bool asks_for(std::size_t offset) const;

    // Whether the pattern has a place of its own, outside its group, for the digits around
    // `offset`: `\d+\D+(\d+)` has one for the first number, but `.*(\d+)` has none.
    [[nodiscard]] bool asks_for_digits(std::size_t offset) const;

    // The word after the number that ends at `offset`, or after its error as in "1.2 ± 0.1 ms".
    // Nothing if the word is the label of what follows, as in "1.5 min 1.2 max 1.9".
    [[nodiscard]] std::optional<UnitWord> word_after(std::size_t offset) const;
    [[nodiscard]] bool has_unit_at(std::size_t offset) const;

    [[nodiscard]] std::string_view before(std::size_t offset) const {
        return line.substr(0, offset);
    }
    [[nodiscard]] bool has_digit_at(std::size_t offset) const {
        return offset < line.size() && line[offset] >= '0' && line[offset] <= '9';
    }

    std::string_view output;  // all of it
    std::string_view line;    // several, if the match spans them
    Span match;
    Span group;  // without blanks around it
    const Pattern* pattern = nullptr;
};

}  // namespace daisyflow
