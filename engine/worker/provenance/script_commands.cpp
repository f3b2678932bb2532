#include "worker/provenance/script_commands.h"

#include <algorithm>
#include <array>
#include <cctype>

#include "base/text.h"

namespace daisyflow {
namespace {

constexpr std::array<const char*, 3> search_variables{"PATH", "LD_LIBRARY_PATH", "LD_PRELOAD"};

// A script may double a variable's length in every line.
constexpr std::size_t longest_shell_word = 1U << 16U;

struct SimpleCommand {
    Strings words;
    std::string end;  // the operator after it, such as ";" or "&&"
};

// Splits a script into commands, and expands their words.
class CommandSplitter {
public:
    CommandSplitter(std::string_view text, const ShellState& state) : text_(text), state_(state) {}

    [[nodiscard]] bool has_more() const { return at_ < text_.size(); }

    SimpleCommand next() {
        command_ = {};
        while (has_more() && command_.end.empty()) read_next();
        end_word();
        if (command_.end == "\n" && !here_document_.empty()) skip_here_document();
        return std::move(command_);
    }

private:
    void skip_to(std::size_t place) { at_ = std::min(place, text_.size()); }
    [[nodiscard]] char peek() const { return has_more() ? text_[at_] : '\0'; }

    void append(std::string_view part) {
        if (!word_) word_.emplace();
        if (word_->size() + part.size() > longest_shell_word) {
            word_->assign(1, unknown_text);
        } else {
            word_->append(part);
        }
    }

    void end_word() {
        if (!word_) return;
        if (redirection_.starts_with("<<") && redirection_ != "<<<") here_document_ = *word_;
        if (redirection_.empty()) command_.words.push_back(*word_);
        redirection_.clear();
        word_.reset();
    }

    void skip_here_document() {
        for (bool is_last = false; has_more() && !is_last;) {
            const std::size_t end = std::min(text_.find('\n', at_), text_.size());
            is_last = trim(text_.substr(at_, end - at_)) == here_document_;
            skip_to(end + 1);
        }
        here_document_.clear();
    }

    void read_next() {
        const char letter = text_[at_++];
        if (letter == '"') {
            is_quoted_ = !is_quoted_;
            append("");
        } else if (letter == '\\') {
            if (has_more() && peek() != '\n') append(text_.substr(at_, 1));
            skip_to(at_ + 1);
        } else if (letter == '$') {
            read_expansion();
        } else if (letter == '`') {
            skip_to(std::min(text_.find('`', at_), text_.size()) + 1);
            append({&unknown_text, 1});
        } else if (is_quoted_) {
            append({&letter, 1});
        } else {
            read_unquoted(letter);
        }
    }

    void read_unquoted(char letter) {
        if (letter == '\'') {
            const std::size_t end = std::min(text_.find('\'', at_), text_.size());
            append(text_.substr(at_, end - at_));
            skip_to(end + 1);
        } else if (letter == '#' && !word_) {
            skip_to(text_.find('\n', at_));
        } else if (letter == ' ' || letter == '\t') {
            end_word();
        } else if (letter == '<' || letter == '>') {
            if (word_ && word_->find_first_not_of("012") == std::string::npos) word_.reset();
            end_word();
            const std::size_t start = at_ - 1;
            skip_to(text_.find_first_not_of("<>&-", at_));
            redirection_ = text_.substr(start, at_ - start);
        } else if (contains(std::string_view(";&|\n()"), letter)) {
            end_word();
            redirection_.clear();
            command_.end.assign(1, letter);
            if (contains(Strings{"&&", "||", "()"}, command_.end + peek()))
                command_.end += text_[at_++];
        } else {
            append({&letter, 1});
        }
    }

    // Moves past the bracket that closes the one at the current place.
    void skip_brackets(char open, char close) {
        int depth = 0;
        do {
            depth += static_cast<int>(peek() == open) - static_cast<int>(peek() == close);
            ++at_;
        } while (has_more() && depth > 0);
    }

    [[nodiscard]] std::string value_of(std::string_view expansion) const try {
        const auto resolve = [this](const std::string& name) { return state_.value_of(name); };
        const std::string value = expand_variables(expansion, resolve).text;
        return contains(value, '$') ? std::string(1, unknown_text) : value;
    } catch (const InputError&) {
        return {unknown_text};
    }

    void read_expansion() {
        const std::size_t start = at_ - 1;
        if (peek() == '(' || peek() == '{') {
            skip_brackets(peek(), peek() == '(' ? ')' : '}');
        } else {
            while (std::isalnum(static_cast<unsigned char>(peek())) != 0 || peek() == '_') ++at_;
            if (at_ == start + 1 && (peek() == '@' || peek() == '*')) ++at_;
        }
        const std::string_view expansion = text_.substr(start, at_ - start);
        if (expansion == "$@" || expansion == "$*" || expansion == "${@}")
            return append_words(state_.arguments);
        const bool is_argument = expansion.size() == 2 && expansion[1] <= '9';
        const std::size_t index = is_argument ? static_cast<std::size_t>(expansion[1] - '1') : 0;
        const std::string value = is_argument && index < state_.arguments.size()
                                      ? state_.arguments[index]
                                      : value_of(expansion);
        const bool is_assigned = word_ && contains(*word_, '=');
        append_words(is_quoted_ || is_assigned ? Strings{value} : split(value, " \t\n"));
    }

    void append_words(const Strings& words) {
        for (std::size_t i = 0; i < words.size() && command_.words.size() < most_words; ++i) {
            if (i > 0) end_word();
            append(words[i]);
        }
    }

    static constexpr std::size_t most_words = 1000;

    std::string_view text_;
    const ShellState& state_;
    std::size_t at_ = 0;
    SimpleCommand command_;
    std::optional<std::string> word_;
    bool is_quoted_ = false;
    std::string redirection_;    // the operator whose target is being read
    std::string here_document_;  // the word that ends the one in the next lines
};

bool is_test_name(const std::string& name) {
    static const Strings tests{"test", "[", "[[", "grep", "cmp", "command", "which", "type"};
    return contains(tests, name);
}

bool is_next_program(const std::string& name, CommandSplitter ahead) {
    SimpleCommand next = ahead.next();
    if (next.words.empty() && next.end == "\n") next = ahead.next();
    return !next.words.empty() && next.words[0] == name;
}

// Follows the branches, functions and subshells of a script.
class ScriptWalk {
public:
    ScriptWalk(ShellState state, const VisitCommand& visit)
        : state_(std::move(state)), visit_(visit) {}

    void walk(std::string_view text) {
        for (CommandSplitter splitter(text, state_); splitter.has_more() && !has_exited_;) {
            auto [words, end] = splitter.next();
            const bool is_negated = !words.empty() && words[0] == "!";
            take_keywords(words);
            // In `cc -march=native a.c || cc a.c`, it is not known whose arguments counted.
            if (end == "||" && !words.empty() && is_next_program(words[0], splitter))
                words.resize(1);
            // What follows the name of a function or an array is not run here.
            const bool is_definition =
                end == "()" || (end == "(" && !words.empty() && words.back().ends_with('='));
            const bool is_test = is_negated || (!words.empty() && is_test_name(words[0]));
            if (!words.empty() && !is_definition) apply(std::move(words));
            if (is_definition || end == "||" || (end == "&&" && is_test)) {
                is_optional_ = true;
                has_command_ = false;
            }
            if (end == "(") outer_states_.push_back(state_);
            if (end == ")" && !outer_states_.empty()) {
                state_ = std::move(outer_states_.back());
                outer_states_.pop_back();
            }
            if (has_command_ && (end == ";" || end == "\n")) is_optional_ = false;
            if (outer_states_.size() > most_levels) return;
        }
    }

private:
    static constexpr std::size_t most_levels = 32;

    [[nodiscard]] bool is_sure() const { return !is_optional_ && !contains(blocks_, true); }

    void take_keywords(Strings& words) {
        static const Strings plain{"if", "elif", "else", "do", "!", "time", "while", "until"};
        for (; !words.empty(); words.erase(words.begin())) {
            const std::string& word = words[0];
            if (word == "if" || word == "case" || word == "{") {
                blocks_.push_back(word == "case" || is_optional_);
                is_optional_ = false;
            } else if (word == "then") {
                if (!blocks_.empty()) blocks_.back() = true;
            } else if (word == "fi" || word == "esac" || word == "}") {
                if (!blocks_.empty()) blocks_.pop_back();
            } else if (word == "function") {
                is_optional_ = true;
                if (words.size() > 1) words.erase(words.begin());
            } else if (!contains(plain, word)) {
                return;
            }
        }
    }

    void assign_all(const Strings& words) {
        for (const auto& word : words)
            state_.take_assignment(is_sure() ? word : word + unknown_text);
    }

    void apply(Strings words) {
        static const Strings environment_changers{"source", ".",     "module", "ml",
                                                  "spack",  "conda", "eval",   "popd"};
        static const Strings declarations{"export", "declare", "typeset", "readonly"};
        has_command_ = true;
        const Strings all = words;
        ShellState own = state_;
        while (!words.empty() && own.take_assignment(words[0])) words.erase(words.begin());
        if (words.empty() || contains(declarations, words[0])) return assign_all(all);
        const std::string& name = words[0];
        const std::string second = words.size() > 1 ? words[1] : "";
        if (is_sure()) visit_(words, own);
        if (name == "cd" || name == "pushd") {
            state_.directory /= is_sure() ? second : std::string(1, unknown_text);
        } else if (name == "for" || name == "unset") {
            state_.variables[second] = unknown_text;
        } else if (name == "shift" && !state_.arguments.empty()) {
            state_.arguments.erase(state_.arguments.begin());
        } else if (contains(environment_changers, name)) {
            state_.variables["PATH"] = unknown_text;
        }
        has_exited_ = name == "exit" && is_sure() && outer_states_.empty();
    }

    ShellState state_;
    const VisitCommand& visit_;
    std::vector<ShellState> outer_states_;  // around each subshell
    std::vector<bool> blocks_;              // for each open block, whether it may not run
    bool is_optional_ = false;              // the next command follows || or a test
    bool has_command_ = false;              // since `is_optional_` was set
    bool has_exited_ = false;
};

}  // namespace

std::optional<std::string> ShellState::value_of(const std::string& name) const {
    if (name == "PWD") return directory.string();
    for (const Environment* source : {&variables, &start->environment}) {
        if (const auto found = source->find(name); found != source->end()) return found->second;
    }
    return std::nullopt;
}

bool ShellState::take_assignment(const std::string& word) {
    const std::size_t equals = word.find('=');
    if (equals == std::string::npos || equals == 0) return false;
    const bool appends = word[equals - 1] == '+';
    const std::string name = word.substr(0, appends ? equals - 1 : equals);
    if (!is_variable_name(name)) return false;
    std::string value = (appends ? value_of(name).value_or("") : "") + word.substr(equals + 1);
    if (value.size() > longest_shell_word) value.assign(1, unknown_text);
    variables[name] = std::move(value);
    return true;
}

bool ShellState::is_known() const {
    return !contains(directory.native(), unknown_text) &&
           std::ranges::none_of(search_variables, [this](const char* name) {
               return contains(value_of(name).value_or(""), unknown_text);
           });
}

Script ShellState::script_for(const std::string& text) const {
    Script script{start->prepared, text, start->environment, directory};
    for (const char* name : search_variables) {
        if (const auto value = value_of(name)) script.environment[name] = *value;
    }
    return script;
}

void for_each_command(std::string_view text, ShellState state, const VisitCommand& visit) {
    constexpr std::size_t most_bytes = 1U << 16U;
    ScriptWalk(std::move(state), visit).walk(text.substr(0, most_bytes));
}

}  // namespace daisyflow
