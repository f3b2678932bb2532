#include "workflow/file_loading.h"

#include <fmt/core.h>

#include "base/installation_paths.h"
#include "base/spelling_suggestion.h"
#include "base/text.h"

namespace daisyflow {

LoadedSite load_site(const Path& folder) {
    const Path file = find_partitions_file(folder);
    if (file.empty()) return {};
    Diagnostics diagnostics(file);
    const Yaml root = load_yaml(file, diagnostics);
    Site site = root ? read_site(root, diagnostics) : Site();
    return {std::move(site), diagnostics.errors()};
}

Site require_site(const Path& folder) {
    LoadedSite loaded = load_site(folder);
    if (!loaded.errors.empty()) throw InputError(join(loaded.errors, "\n"));
    return std::move(loaded.site);
}

Strings LoadedWorkflow::errors() const {
    Strings all = site.errors;
    for (auto& error : diagnostics.errors()) all.push_back(std::move(error));
    return all;
}

LoadedWorkflow load_workflow(const Path& file) {
    LoadedWorkflow loaded{Diagnostics(file), std::nullopt,
                          load_site(std::filesystem::absolute(file).parent_path())};
    if (const Yaml root = load_yaml(file, loaded.diagnostics))
        loaded.workflow = read_workflow(root, loaded.diagnostics);
    return loaded;
}

Path shipped_workflow(const std::string& name) {
    const Path folder = installed_file("workflows");
    Strings names;
    for (const std::string& entry : list_directory(folder)) {
        const Path file = entry;
        if (file == name || file.stem() == name) return folder / file;
        names.push_back(file.stem());
    }
    throw InputError(
        fmt::format("no workflow '{}' comes with daisyflow; {}", name, suggestion(name, names)));
}

std::vector<Path> workflow_files(const Strings& arguments) {
    std::vector<Path> files;
    for (const auto& argument : arguments) {
        if (argument.empty())
            throw InputError("a file name is empty; name a workflow or a folder of them");
        std::error_code error;
        if (!std::filesystem::is_directory(argument, error)) {
            files.emplace_back(argument);
            continue;
        }
        const std::size_t before = files.size();
        for (const auto& name : list_directory(argument)) {
            const std::string extension = lower_case(Path(name).extension().string());
            if ((extension == ".yml" || extension == ".yaml") && name != partitions_file_name)
                files.push_back(Path(argument) / name);
        }
        if (files.size() == before) {
            throw InputError(fmt::format(
                "{} holds no .yml or .yaml file; name a workflow or a folder of them", argument));
        }
    }
    return files;
}

}  // namespace daisyflow
