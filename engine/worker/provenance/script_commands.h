// Finds the commands that a shell script is sure to run, without running it. It follows quotes,
// variables, `export` and `cd`, and leaves out what lies in a branch or a function.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "worker/case_execution.h"

namespace daisyflow {

// Stands for text that is known only when the script runs, such as that of $(...).
inline constexpr char unknown_text = '\1';

// What a script has changed since its start.
struct ShellState {
    const Script* start = nullptr;
    Path directory;
    Environment variables;
    Strings arguments;  // $1 and so on

    [[nodiscard]] std::optional<std::string> value_of(const std::string& name) const;

    // Sets a variable if the word is NAME=VALUE or NAME+=VALUE, and returns whether it is.
    bool take_assignment(const std::string& word);

    // Whether it is known where programs and libraries are looked for.
    [[nodiscard]] bool is_known() const;

    // Returns a script that finds the same programs and libraries. The state must be known.
    [[nodiscard]] Script script_for(const std::string& text) const;
};

using VisitCommand = std::function<void(const Strings& words, const ShellState& state)>;

void for_each_command(std::string_view text, ShellState state, const VisitCommand& visit);

}  // namespace daisyflow
