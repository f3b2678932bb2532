#include "worker/provenance/library_listing.h"

#include <algorithm>

#include "base/installation_paths.h"
#include "base/text.h"
#include "worker/environment/software_environment.h"
#include "worker/provenance/elf_file.h"

namespace daisyflow {

LibraryListing list_libraries(const std::string& verb, const std::string& program,
                              const ShellState& state, const Execution& execution) {
    if (!state.is_known()) return {};
    // Without quotes, the command needs no shell, which a container may lack.
    std::string helper = helper_program("libraries");
    if (helper.find_first_of(" \t\n\"'\\$`|&;<>(){}[]*?~#!=") != std::string::npos)
        helper = shell_quoted(helper);
    Script script = state.script_for(helper + " " + verb);
    script.environment["DAISYFLOW_PROGRAM"] = program;
    LibraryListing listing;
    for (const auto& line : split(execution.output_of(script), "\n")) {
        const Strings fields = split(printable(line), "\t");
        if (fields.size() < 2) continue;
        if (fields[0] == "library") listing.libraries.emplace_back(fields[1], fields.back());
        if (fields[0] == "compiler") listing.compilers.push_back(fields[1]);
        if (fields[0] == "mpi") listing.mpi = join(split(printable(line.substr(3)), " \t"), " ");
    }
    return listing;
}

RunFolders::RunFolders(const Script& script, const Path& build_directory, const TaskContext& task)
    : plan_(task.plan), has_build_(!build_directory.empty() && plan_.copies_sources()) {
    const auto add = [this](const Path& folder, const std::string& name) {
        std::error_code error;
        for (const Path& spelling : {folder, std::filesystem::canonical(folder, error)}) {
            if (spelling.has_filename()) assign(folders_, spelling.string(), name);
        }
    };
    add(script.prepared->workspace, ".");
    add(workspace_in(plan_, build_directory), ".");
    if (!build_directory.empty()) add(build_directory / "conda", "$CONDA_PREFIX");
    add(resolver_for(script.environment)("DAISYFLOW_SHARED").value_or(""), "$DAISYFLOW_SHARED");
    add(plan_.workspace, ".");
    // One folder may lie in another.
    std::ranges::stable_sort(folders_, std::greater(),
                             [](const auto& folder) { return folder.first.size(); });
}

std::string RunFolders::with_stable_paths(std::string text) const {
    for (const auto& [folder, name] : folders_) {
        for (auto at = text.find(folder); at != std::string::npos; at = text.find(folder, at + 1))
            text.replace(at, folder.size(), name);
    }
    return text;
}

Pairs RunFolders::with_stable_names(const Pairs& libraries) const {
    Pairs named;
    for (auto [path, version] : libraries) {
        const auto folder = std::ranges::find_if(folders_, [&whole = path](const auto& one) {
            return whole.starts_with(one.first + '/');
        });
        if (folder != folders_.end()) path.replace(0, folder->first.size(), folder->second);
        if (path.starts_with("./")) {
            path.erase(0, 2);
            if (has_build_ && describe_library(Path(plan_.workspace) / path).second != version)
                version = "made by the build";
        }
        assign(named, path, std::move(version));
    }
    return named;
}

}  // namespace daisyflow
