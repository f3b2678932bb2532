#include "worker/provenance/program_search.h"

#include <algorithm>

#include "base/text.h"
#include "worker/environment/apptainer.h"

namespace daisyflow {
namespace {

bool is_shell_name(const std::string& name) {
    static const Strings shells{"sh", "bash", "dash", "ksh", "zsh"};
    return contains(shells, name);
}

bool is_wrapper_name(const std::string& name) {
    static const Strings wrappers{"srun",    "orterun", "prterun",    "aprun",      "jsrun",
                                  "ibrun",   "oshrun",  "env",        "exec",       "nice",
                                  "nohup",   "stdbuf",  "timeout",    "taskset",    "numactl",
                                  "setarch", "time",    "hwloc-bind", "likwid-pin", "ccache"};
    return contains(wrappers, name) || name.starts_with("mpirun") || name.starts_with("mpiexec");
}

bool is_builtin_name(const std::string& name) {
    static const Strings builtins{"echo", "printf", "true", "false", "test", "[",    "[[",
                                  ":",    "cd",     "pwd",  "kill",  "set",  "exit", "wait"};
    return contains(builtins, name);
}

std::string start_of_file(const std::optional<Path>& file, std::size_t bytes) try {
    std::error_code error;
    if (!file || !std::filesystem::is_regular_file(*file, error)) return "";
    return read_if_present(*file, 0, bytes).value_or("");
} catch (const SystemError&) {
    return "";
}

class ProgramSearch {
public:
    ProgramSearch(const Path& workspace, const VisitCommand& visit)
        : workspace_(workspace), visit_(visit) {}

    void search(const std::string& text, const ShellState& state, int depth) {
        for_each_command(text, state, [&](const Strings& words, const ShellState& own) {
            follow(words, own, depth);
        });
    }

private:
    void follow(Strings words, ShellState state, int depth) {
        constexpr int most_depth = 8;
        constexpr std::size_t longest_first_line = 256;
        if (words.empty() || depth > most_depth || --commands_left_ < 0 ||
            contains(words[0], unknown_text) || is_builtin_name(words[0]))
            return;
        const std::string name = Path(words[0]).filename();
        if (is_shell_name(name)) return follow_shell(words, std::move(state), depth + 1);
        if (is_wrapper_name(name)) {
            words.erase(words.begin(), words.begin() + wrapped_program(words, state));
            return follow(std::move(words), std::move(state), depth + 1);
        }
        // A script in the PATH, such as mpicc, is taken as a program.
        const std::string start =
            contains(words[0], '/') && !name.starts_with("mpi")
                ? start_of_file(find_on_host(words[0], state, workspace_), longest_first_line)
                : "";
        if (!start.starts_with("#!")) return visit_(words, state);
        const Strings interpreter = split(start.substr(2, start.find('\n') - 2), " \t\r");
        words.insert(words.begin(), interpreter.begin(), interpreter.end());
        follow(std::move(words), std::move(state), depth + 1);
    }

    void follow_shell(const Strings& words, ShellState state, int depth) {
        constexpr std::size_t longest_script = 1U << 16U;
        const auto operand = std::find_if(words.begin() + 1, words.end(), [](const auto& word) {
            return !word.starts_with('-') && word != "pipefail";
        });
        if (operand == words.end()) return;
        const std::string& before = *(operand - 1);
        const bool is_inline = before.starts_with('-') && before.ends_with('c');
        state.arguments.assign(is_inline ? words.end() : operand + 1, words.end());
        const std::string path = Path(".") / *operand;
        search(is_inline ? *operand
                         : start_of_file(find_on_host(path, state, workspace_), longest_script),
               state, depth);
    }

    // Returns the index of the first word that names a program. A bare name after an option may be
    // that option's value, as in `srun -J test`, and counts only if no other program follows.
    std::ptrdiff_t wrapped_program(const Strings& words, ShellState& state) const {
        const bool is_in_container = !state.start->prepared->container.empty();
        std::size_t found = words.size();
        for (std::size_t i = 1; i < words.size(); ++i) {
            const std::string& word = words[i];
            if (state.take_assignment(word) || word.find_first_of("-0123456789") == 0) continue;
            if (!is_in_container && !is_executable(word, state)) continue;
            const bool may_be_value = words[i - 1].starts_with('-') &&
                                      !contains(words[i - 1], '=') && !contains(word, '/');
            if (!may_be_value) return static_cast<std::ptrdiff_t>(i);
            found = i;
        }
        return static_cast<std::ptrdiff_t>(found);
    }

    [[nodiscard]] bool is_executable(const std::string& word, const ShellState& state) const {
        const auto file = find_on_host(word, state, workspace_);
        return file && find_program(*file);
    }

    const Path& workspace_;
    const VisitCommand& visit_;
    int commands_left_ = 1000;
};

}  // namespace

std::optional<Path> find_on_host(const std::string& name, const ShellState& state,
                                 const Path& workspace) {
    const bool is_path = contains(name, '/');
    if (!state.start->prepared->container.empty()) {
        const Path inside =
            (state.directory / name).lexically_normal().lexically_relative(container_workspace);
        if (!is_path || inside.empty() || *inside.begin() == "..") return std::nullopt;
        return workspace / inside;
    }
    if (is_path) return state.directory / name;
    const Environment search_path{{"PATH", state.value_of("PATH").value_or("")}};
    const auto found = find_program(name, &search_path, state.directory);
    return found ? std::optional(state.directory / *found) : std::nullopt;
}

bool starts_other_programs(const std::string& name) {
    return is_shell_name(name) || is_wrapper_name(name) || name.starts_with("daisyflow") ||
           name.starts_with("hydra_") || name == "orted" || name == "prte" || name == "prted";
}

void for_each_program(const Script& script, const Path& workspace, const VisitCommand& visit) {
    ProgramSearch(workspace, visit).search(script.text, {&script, script.directory}, 0);
}

}  // namespace daisyflow
