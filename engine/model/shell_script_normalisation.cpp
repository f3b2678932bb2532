#include "model/shell_script_normalisation.h"

#include <algorithm>

#include "base/environment_variables.h"

namespace daisyflow {
namespace {

constexpr auto npos = std::string_view::npos;

// The length of the ${name} at the start of the text, or 0 for any other ${...}.
std::size_t length_of_braced_name(std::string_view text) {
    const auto close = text.find('}');
    return close != npos && is_variable_name(text.substr(2, close - 2)) ? close + 1 : 0;
}

class ScriptNormaliser {
public:
    explicit ScriptNormaliser(std::string_view text) : rest_(text) {}

    std::string normalised() && {
        while (!rest_.empty() && !is_at_special_syntax()) {
            if (is_quoted_ || !skip_layout()) copy_piece();
        }
        // A backslash may make the last blank part of a word.
        const auto last = rest_.find_last_not_of(rest_.find("<<") == npos ? " \t\n" : "\n");
        if (last != npos) copy(rest_[last] == '\\' ? rest_.size() : last + 1);
        return std::move(output_);
    }

private:
    // Whether a construct starts here in which blanks, quotes and # follow other rules.
    [[nodiscard]] bool is_at_special_syntax() const {
        const auto starts = [&](std::string_view start) { return rest_.starts_with(start); };
        if (starts("${")) return length_of_braced_name(rest_) == 0;
        if (is_quoted_) return starts("`") || starts("$(") || starts("$[");
        return starts("`") || starts("<<") || starts("[") || starts("$'") || starts("((") ||
               (starts("(") && gap_.empty() && !output_.empty() && !output_.ends_with('$'));
    }

    bool skip_layout() {
        std::size_t length = 1;
        if (rest_.starts_with("\\\n") && !gap_.empty()) {
            length = 2;
        } else if (rest_[0] == '#' && (!gap_.empty() || output_.empty())) {
            length = std::min(rest_.find('\n'), rest_.size());
        } else if (rest_[0] == '\n') {
            gap_ = needs_more_ ? " " : "\n";
        } else if (rest_[0] == ' ' || rest_[0] == '\t') {
            if (gap_.empty()) gap_ = " ";
        } else {
            return false;
        }
        rest_.remove_prefix(length);
        return true;
    }

    void copy_piece() {
        needs_more_ = !is_quoted_ && (rest_.starts_with("&&") || rest_[0] == '|');
        if (rest_.starts_with("${")) return copy_braced_name();
        if (rest_[0] == '\'' && !is_quoted_)
            return copy(std::min(rest_.find('\'', 1), rest_.size()) + 1);
        if (rest_[0] == '"') is_quoted_ = !is_quoted_;
        copy(rest_[0] == '\\' || rest_.starts_with("$$") || rest_.starts_with("&&") ? 2 : 1);
    }

    void copy_braced_name() {
        const std::size_t length = length_of_braced_name(rest_);
        if (length < rest_.size() && !contains(std::string_view(" \t\n\"/.-:;"), rest_[length]))
            return copy(length);
        copy(1);
        output_ += rest_.substr(1, length - 3);
        rest_.remove_prefix(length - 1);
    }

    void copy(std::size_t length) {
        if (!output_.empty()) output_ += gap_;
        gap_ = {};
        output_ += rest_.substr(0, length);
        rest_.remove_prefix(std::min(length, rest_.size()));
    }

    std::string_view rest_;
    std::string output_;
    std::string_view gap_;     // the blank or newline to write before the next piece
    bool is_quoted_ = false;   // inside double quotes
    bool needs_more_ = false;  // the last piece is an operator that a command must follow
};

}  // namespace

std::string normalised_script(std::string_view script) {
    return ScriptNormaliser(script).normalised();
}

}  // namespace daisyflow
