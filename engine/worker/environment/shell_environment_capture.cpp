#include "worker/environment/shell_environment_capture.h"

#include <fmt/core.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "base/installation_paths.h"
#include "base/text.h"
#include "base/units.h"
#include "worker/command/shell_arguments.h"
#include "worker/secret_redaction.h"

namespace daisyflow {
namespace {

// An alias cannot be exported, so it becomes a function. In an alias such as gcc='gcc -O2', the
// inner name means the program. An alias such as '(cd /tmp && ls)' cannot take arguments, and an
// incomplete command such as 'if true; then' is left out.
constexpr std::string_view export_aliases = R"sh(
daisyflow_export_aliases() {
    local name arguments body
    shopt -q expand_aliases || return 0
    shopt -u expand_aliases
    for name in "${!BASH_ALIASES[@]}"; do
        for arguments in ' "$@"' ''; do
            body=${BASH_ALIASES[$name]}
            [[ $body =~ \$\{?[@*1-9] ]] || body+=$arguments
            if [[ " $body " == *[[:space:]\;\&\|\(]"$name"[[:space:]\;\&\|\)]* ]]; then
                body="(unset -f $name; $body"$'\n)'
            fi
            body="function $name { $body"$'\n}'
            # Some errors of syntax end the shell that meets them.
            (eval "$body") 2>/dev/null || continue
            eval "$body"
            export -f "$name"
            break
        done
    done
}
daisyflow_export_aliases
unset -f daisyflow_export_aliases
)sh";

struct Limit {
    char flag;  // of ulimit
    int resource;
    double unit;
};

constexpr std::array<Limit, 16> limits{{{'c', RLIMIT_CORE, 1024},
                                        {'d', RLIMIT_DATA, 1024},
                                        {'e', RLIMIT_NICE, 1},
                                        {'f', RLIMIT_FSIZE, 1024},
                                        {'i', RLIMIT_SIGPENDING, 1},
                                        {'l', RLIMIT_MEMLOCK, 1024},
                                        {'m', RLIMIT_RSS, 1024},
                                        {'n', RLIMIT_NOFILE, 1},
                                        {'q', RLIMIT_MSGQUEUE, 1},
                                        {'r', RLIMIT_RTPRIO, 1},
                                        {'s', RLIMIT_STACK, 1024},
                                        {'t', RLIMIT_CPU, 1},
                                        {'u', RLIMIT_NPROC, 1},
                                        {'v', RLIMIT_AS, 1024},
                                        {'x', RLIMIT_LOCKS, 1},
                                        {'R', RLIMIT_RTTIME, 1}}};

// Removes the variable and returns its value, which is empty if it was not set.
std::string take_variable(Environment& environment, const std::string& name) {
    const auto entry = environment.extract(name);
    return entry ? entry.mapped() : "";
}

std::string variable_for(const Limit& limit) {
    return fmt::format("DAISYFLOW_ULIMIT_{}", limit.flag);
}

void adopt_limit(const Limit& limit, const std::string& shown) {
    rlimit own{};
    if (shown.empty() || ::getrlimit(limit.resource, &own) != 0) return;
    const auto number = parse_number(shown);
    own.rlim_cur =
        std::min(own.rlim_max, number ? static_cast<rlim_t>(*number * limit.unit) : RLIM_INFINITY);
    ::setrlimit(limit.resource, &own);
}

// `file` may hold variables, as BASH_ENV may.
void read_startup_file(const std::string& file, PreparedEnvironment& prepared,
                       Execution& execution) {
    std::string script = fmt::format("if [ -r \"{0}\" ]; then . \"{0}\"; fi\nset +eu\n",
                                     file.starts_with('~') ? "$HOME" + file.substr(1) : file);
    script += "export DAISYFLOW_UMASK=$(umask)\n";
    // An older bash does not know every flag. In POSIX mode, blocks are half as large.
    for (const Limit& limit : limits) {
        script += fmt::format("export {}=$(set +o posix; ulimit -S{} 2>/dev/null)\n",
                              variable_for(limit), limit.flag);
    }
    capture_shell_environment("reading the shell's start-up file " + file, script, prepared,
                              execution);
    for (const Limit& limit : limits)
        adopt_limit(limit, take_variable(prepared.environment, variable_for(limit)));
    if (const auto mask = take_variable(prepared.environment, "DAISYFLOW_UMASK"); !mask.empty())
        ::umask(static_cast<mode_t>(std::strtoul(mask.c_str(), nullptr, 8)));
}

// Under sshd, a top-level bash reads ~/.bashrc. This prevents that, and returns whether it had to.
bool stop_reading_bashrc(Environment& environment) {
    const bool is_remote =
        environment.contains("SSH_CLIENT") || environment.contains("SSH2_CLIENT");
    if (!is_remote || parse_number(environment["SHLVL"]).value_or(0) >= 1) return false;
    environment["SHLVL"] = "1";
    return true;
}

}  // namespace

Environment take_saved_environment(const Path& exchange) {
    Environment environment = unpack_environment(read_file(exchange));
    remove_tree(exchange);
    remember_secrets(environment);
    return environment;
}

void capture_shell_environment(const std::string& what, const std::string& script,
                               PreparedEnvironment& prepared, Execution& execution) {
    const Path exchange = execution.exchange_file().string() + "-environment";
    replace_file(exchange, "", 0600);
    const std::string whole = fmt::format(
        "set +e +o pipefail -a\n{}\nset +aeux{}{} environment {}", script, export_aliases,
        shell_quoted(helper_program("launcher").string()), shell_quoted(exchange.string()));
    execution.prepare(what, Script{&prepared, whole, prepared.environment, prepared.workspace});
    prepared.environment = take_saved_environment(exchange);
    if (prepared.environment.empty()) {
        throw CaseStopped(
            Status::failed,
            what + " ended the shell; have it use 'return' in place of 'exit' or 'exec'");
    }
}

bool succeeds_on(const PreparedEnvironment& prepared, const std::string& script,
                 Execution& execution) {
    try {
        execution.prepare("'" + script + "'",
                          Script{&prepared, script, prepared.environment, prepared.workspace});
        return true;
    } catch (const CaseStopped& stopped) {
        if (stopped.status != Status::failed) throw;
        return false;
    }
}

void read_startup_files(PreparedEnvironment& prepared, Execution& execution) {
    Strings files;
    if (stop_reading_bashrc(prepared.environment)) files.emplace_back("~/.bashrc");
    // A file may name the next one in BASH_ENV.
    for (std::size_t next = 0;; ++next) {
        if (const auto named = take_variable(prepared.environment, "BASH_ENV"); !named.empty())
            add_new(files, named);
        if (next == files.size()) return;
        if (!prepared.container.empty() && !succeeds_on(prepared, "bash /dev/null", execution))
            return;
        read_startup_file(files[next], prepared, execution);
    }
}

void keep_functions_across_sh(PreparedEnvironment& prepared, const TaskContext& task) {
    std::string definitions;
    for (const auto& [name, body] : shell_functions(prepared.environment))
        definitions += fmt::format("declare -F {0} >/dev/null || function {0} {1}\n", name, body);
    if (definitions.empty()) return;
    const Path file = task.log_folder() / (".functions-" + digest_of(definitions));
    if (!path_exists(file)) replace_file(file, definitions, 0600);
    // Bash expands the value as if it stood in double quotes.
    std::string& value = prepared.environment["BASH_ENV"];
    for (const char letter : file.string()) {
        if (letter == '$' || letter == '`' || letter == '\\') value += '\\';
        value += letter;
    }
}

}  // namespace daisyflow
