#include "worker/environment/module_loading.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "worker/environment/shell_environment_capture.h"

namespace daisyflow {
namespace {

constexpr std::string_view find_module_command = R"(
for daisyflow_init in "${MODULESHOME:-}/init/bash" /etc/profile.d/{lmod,z00_lmod,modules}.sh \
    /usr/share/{lmod/lmod,modules,Modules}/init/bash; do
    type module >/dev/null 2>&1 && break
    [ -r "$daisyflow_init" ] && . "$daisyflow_init"
done
unset daisyflow_init
unalias -a
if ! type module >/dev/null 2>&1; then
    echo "there is no 'module' command on $(uname -n); install Lmod or Environment Modules" >&2
    exit 1
fi
)";

struct ModuleRequest {
    Strings words;      // a name and its variants
    std::string entry;  // what loading it added last to LOADEDMODULES

    [[nodiscard]] std::string text() const { return join(words, " "); }

    [[nodiscard]] std::string command(const std::string& verb) const {
        std::string line = "module " + verb;
        for (const auto& word : words) line += " " + shell_quoted(word);
        return line;
    }
};

// +mpi, ~mpi, -mpi, api=v18 and @1.14 belong to the name before them.
std::vector<ModuleRequest> requests_in(const Strings& words) {
    std::vector<ModuleRequest> requests;
    for (const auto& word : words) {
        const bool is_variant =
            word.find_first_of("+~-@") == 0 || word.find('=') < word.find_first_of("/@+~");
        if (requests.empty() || !is_variant) requests.emplace_back();
        requests.back().words.push_back(word);
    }
    return requests;
}

Strings loaded_modules(const PreparedEnvironment& prepared) {
    return split(resolver_for(prepared.environment)("LOADEDMODULES").value_or(""), ":");
}

// gcc, gcc/default and gcc/13 all name gcc/13.2.0. Lmod's `is-loaded` rejects gcc/13.
bool is_name_of(std::string_view name, const std::string& entry) {
    if (name.ends_with("/default")) name = name.substr(0, name.rfind('/'));
    if (!entry.starts_with(name)) return false;
    if (entry.size() == name.size()) return true;
    const char next = entry[name.size()];
    return next == '/' || (contains(name, '/') && (next == '.' || next == '-'));
}

bool is_loaded(const ModuleRequest& request, const PreparedEnvironment& prepared,
               Execution& execution) {
    const Strings loaded = loaded_modules(prepared);
    const std::string text = request.text();
    if (std::ranges::any_of(loaded, [&](const auto& entry) { return is_name_of(text, entry); }))
        return true;
    // The entry identifies a module that was loaded by an alias, but does not show variants.
    if (text.find_first_of("+~=") == std::string::npos && contains(loaded, request.entry))
        return true;
    return succeeds_on(prepared, request.command("is-loaded"), execution);
}

void load(ModuleRequest& request, PreparedEnvironment& prepared, Execution& execution) {
    const Strings before = loaded_modules(prepared);
    capture_shell_environment(fmt::format("loading the modules: 'module load {}'", request.text()),
                              fmt::format("{}{} || exit\nshopt -s expand_aliases",
                                          find_module_command, request.command("load")),
                              prepared, execution);
    for (const auto& entry : loaded_modules(prepared)) {
        // After loading a new compiler, Lmod reloads the modules that depend on it.
        if (!contains(before, entry) && !is_name_of(request.words[0], request.entry))
            request.entry = entry;
    }
    // Old releases of Environment Modules exit with 0 after a failed load.
    if (is_loaded(request, prepared, execution)) return;
    throw CaseStopped(
        Status::failed,
        fmt::format("the module '{}' is not loaded on {}, though 'module load' reported "
                    "no error; look for it with 'module avail'",
                    request.text(), host_name()));
}

std::string describe_loaded(const std::vector<ModuleRequest>& requests,
                            const PreparedEnvironment& prepared) {
    Strings words;
    for (const auto& entry : loaded_modules(prepared)) {
        words.push_back(entry);
        const auto request = std::ranges::find(requests, entry, &ModuleRequest::entry);
        if (request != requests.end())
            words.insert(words.end(), request->words.begin() + 1, request->words.end());
    }
    return join(words, " ");
}

}  // namespace

void load_modules(const Strings& words, PreparedEnvironment& prepared, Execution& execution) {
    std::vector<ModuleRequest> requests = requests_in(words);
    for (auto latest = requests.begin(); latest != requests.end(); ++latest) {
        load(*latest, prepared, execution);
        read_startup_files(prepared, execution);
        for (auto earlier = requests.begin(); earlier != latest; ++earlier) {
            if (is_loaded(*earlier, prepared, execution)) continue;
            throw CaseStopped(Status::failed,
                              fmt::format("loading the module '{}' unloaded '{}'; name only one of "
                                          "them under 'modules', or change their order",
                                          latest->text(), earlier->text()));
        }
    }
    prepared.circumstances.emplace_back("modules", describe_loaded(requests, prepared));
}

}  // namespace daisyflow
