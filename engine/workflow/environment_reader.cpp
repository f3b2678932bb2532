#include "workflow/environment_reader.h"

#include <fmt/core.h>

#include <set>

#include "base/environment_variables.h"
#include "base/text.h"
#include "model/variable_expansion.h"

namespace daisyflow {
namespace {

Strings read_modules(const Field& field) {
    Strings modules;
    for (const Field& item : field.items()) {
        // `modules: gcc openmpi` is how the same thing is written after `module load`.
        for (auto& name : split(read_expandable(item), " \t\n")) modules.push_back(std::move(name));
    }
    return modules;
}

}  // namespace

std::set<std::string> variables_in_script(const std::string& text) {
    constexpr std::string_view letters =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
    std::set<std::string> names;
    for (auto at = text.find('$'); at != std::string::npos && names.size() < 100;
         at = text.find('$', at + 1)) {
        const auto start = text[at + 1] == '{' ? at + 2 : at + 1;
        names.insert(text.substr(start, text.find_first_not_of(letters, start) - start));
    }
    return names;
}

Pairs read_env(const Field& field, const Strings& parameters) {
    Pairs env;
    for (const Field& entry : field.entries()) {
        const std::string& name = entry.key().text;
        if (!is_variable_name(name)) {
            entry.error_at_key(fmt::format(
                "'{}' cannot name an environment variable; use letters, digits and _", name));
        }
        const auto value = entry.spelling();
        Strings references;
        if (!value || !field.diagnostics().attempt(
                          value->position, [&] { references = references_in(value->text); })) {
            continue;
        }
        if (contains(parameters, name) && !contains(references, name)) {
            entry.error_at_key(fmt::format(
                "this would hide the parameter '{}' in every case; rename one of them", name));
        }
        env.emplace_back(name, value->text);
    }
    field.diagnostics().attempt(field.key().position, [&] {
        Environment nothing_inherited;
        static_cast<void>(apply_env(env, nothing_inherited));
    });
    return env;
}

Software read_software(const Field& field, std::vector<Located>& partition_keys) {
    Software software{.container = read_expandable(field["container"])};
    const Field modules = field["modules"];
    if (modules.is_map()) {
        for (const Field& entry : modules.entries()) {
            partition_keys.push_back(entry.key());
            software.modules.emplace_back(entry.key().text, read_modules(entry));
        }
    } else if (!modules.is_empty()) {
        software.modules.emplace_back(any_partition, read_modules(modules));
    }
    return software;
}

std::string read_expandable(const Field& field) {
    return field.parsed(references_in) ? field.text() : "";
}

std::string read_script(const Field& field) {
    Strings lines;
    for (const Field& item : field.items())
        lines.push_back(item.spelling().value_or(Located{}).text);
    const std::string script = join(lines, "\n");
    return trim(script).empty() ? "" : script;
}

void warn_of_unset_variables(const Field& script, const Strings& parameters, const Pairs& env,
                             const Strings& unavailable_parameters) {
    if (script.is_empty() || (parameters.empty() && unavailable_parameters.empty())) return;
    const std::string text = read_script(script);
    const auto warn = [&](const std::string& name, const std::string& message) {
        const bool sets_it = text.find(name + "=") != std::string::npos ||
                             text.find("for " + name + " ") != std::string::npos;
        if (!sets_it && lookup(env, name) == nullptr) script.warn(message);
    };
    for (const auto& name : variables_in_script(text)) {
        if (contains(parameters, name)) continue;
        if (contains(unavailable_parameters, name)) {
            warn(name, fmt::format("${} is a benchmark's parameter and is not set here; to build "
                                   "once for each value, move it to parameters.matrix",
                                   name));
        }
        for (const auto& parameter : parameters) {
            if (lower_case(parameter) == lower_case(name))
                warn(name,
                     fmt::format("${} is not a parameter; did you mean ${}?", name, parameter));
        }
    }
}

void warn_ignored(const Field& field, const std::string& consequence) {
    field.warn_at_key(fmt::format("'{}' is not acted on: {}", field.key().text, consequence));
}

void warn_of_ignored_keys(const Field& field) {
    if (field["docc_version"])
        warn_ignored(field["docc_version"], "the docc that the node or container has is used");
    if (field["loops"].flag().value_or(false))
        warn_ignored(field["loops"], "there are no figures per loop");
}

}  // namespace daisyflow
