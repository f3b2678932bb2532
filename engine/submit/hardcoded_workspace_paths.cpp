#include "submit/hardcoded_workspace_paths.h"

#include <elf.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <set>

#include "base/environment_variables.h"
#include "base/regex_and_glob.h"
#include "base/text.h"
#include "store/workspace/absolute_path_search.h"

namespace daisyflow {
namespace {

constexpr std::string_view between_words = " \t\n\"'`=:;,|&<>()";

std::string text_of(const Benchmark& benchmark) {
    std::string text = join({benchmark.command, benchmark.setup, benchmark.teardown,
                             benchmark.before_each, benchmark.after_each, benchmark.skip_if},
                            "\n");
    for (const auto& [name, value] : benchmark.env) text += '\n' + value;
    for (const Extraction& extraction : benchmark.extract) text += '\n' + extraction.file;
    return text;
}

// Appends the scripts that `text` names, and the scripts that those name.
std::string with_scripts(std::string text, const Path& folder) {
    constexpr std::size_t most_scripts = 20;
    constexpr std::size_t most_bytes = 1U << 16U;
    std::set<std::string> seen;
    Strings waiting = split(text, between_words);
    for (std::size_t scripts = 0; !waiting.empty() && scripts < most_scripts;) {
        const Path file = (folder / waiting.back()).lexically_normal();
        waiting.pop_back();
        std::error_code error;
        if (!is_within(file, folder) || !seen.insert(file).second ||
            !std::filesystem::is_regular_file(file, error) || ::access(file.c_str(), R_OK) != 0)
            continue;
        const std::string content = read_if_present(file, 0, most_bytes).value_or("");
        if (!content.starts_with("#!") && file.extension() != ".sh" && file.extension() != ".py")
            continue;
        ++scripts;
        text += '\n' + content;
        for (auto& word : split(content, between_words)) waiting.push_back(std::move(word));
    }
    return text;
}

// A path that starts with a variable is assumed to lie in the workspace.
bool leaves_workspace(const std::string& text, const std::string& cwd) {
    return std::ranges::any_of(split(text, between_words), [&](std::string word) {
        if (word.starts_with('-')) word.erase(0, word.find_first_of("./"));  // as in -I../include
        const Path path = (Path(cwd) / word).lexically_normal();
        return !word.starts_with('/') && word.find("..") != std::string::npos && !path.empty() &&
               *path.begin() == "..";
    });
}

bool names_workspace(const std::string& text, const Plan& plan) {
    Strings spellings{"DAISYFLOW_SOURCE", plan.workspace};
    if (const Path home = variable("HOME"); !home.empty() && is_within(plan.workspace, home)) {
        const std::string rest = Path(plan.workspace).lexically_relative(home);
        for (const std::string start : {"$HOME", "${HOME}", "~"})
            spellings.push_back(rest == "." ? start : (Path(start) / rest).string());
    }
    return std::ranges::any_of(
        spellings, [&](const std::string& name) { return !find_mentions(text, name).empty(); });
}

// Returns the files that `text` sends output to, one in each line.
std::string output_targets(const std::string& text) {
    static const Pattern redirection(R"((?:>|\btee(?: -a)? |(?:-o|--out[\w-]*)[ =])\s*(\S+))");
    std::string targets;
    redirection.for_each_match(text,
                               [&](std::string_view target) { targets.append(target) += '\n'; });
    return targets;
}

// Returns a program without its debug information, which always names the source folder.
std::string loaded_part(const Path& program) {
    constexpr std::size_t most_bytes = 256U << 20U;
    const std::string start = read_if_present(program, 0, 4096).value_or("");
    Elf64_Ehdr header{};
    if (!start.starts_with(ELFMAG) || start.size() < sizeof header) return "";
    std::memcpy(&header, start.data(), sizeof header);
    std::size_t end = 0;
    for (std::size_t i = 0; i < header.e_phnum && header.e_phoff < start.size(); ++i) {
        Elf64_Phdr segment{};
        const std::size_t at = header.e_phoff + i * sizeof segment;
        if (at + sizeof segment > start.size()) break;
        std::memcpy(&segment, &start.at(at), sizeof segment);
        if (segment.p_type == PT_LOAD) end = std::max(end, segment.p_offset + segment.p_filesz);
    }
    return read_if_present(program, 0, std::min(end, most_bytes)).value_or("");
}

// Source files and library folders are not data: assertions and library search paths name them.
bool is_data(const Path& path) {
    static const Pattern code(R"((?i)\.(c|cc|cpp|cxx|cu|cuh|h|hh|hpp|f|f90|rs|go|s|so[.0-9]*)$)");
    std::error_code error;
    if (!std::filesystem::is_directory(path, error)) return !code.found_in(path.string());
    return ::access(path.c_str(), R_OK) == 0 &&
           std::ranges::none_of(list_directory(path),
                                [](const std::string& name) { return name.ends_with(".so"); });
}

}  // namespace

std::string why_not_movable(const Benchmark& benchmark, const Plan& plan) {
    const std::string own = text_of(benchmark);
    const std::string all = with_scripts(own, Path(plan.workspace) / benchmark.cwd);
    if (leaves_workspace(all, benchmark.cwd)) return "reaches outside the workspace with '..'";
    // Copying replaces the original's path in a script. That suits its inputs, but output that it
    // sends to a whole path is expected there.
    if (!plan.copies_sources() &&
        (names_workspace(own + '\n' + output_targets(all) + benchmark.cwd, plan) ||
         all.find("DAISYFLOW_SOURCE") != std::string::npos))
        return "names the workspace by its path";
    return "";
}

bool may_write_to_source(const Benchmark& benchmark, const Plan& plan) {
    return names_workspace(join({output_targets(benchmark.command), benchmark.setup,
                                 benchmark.teardown, benchmark.before_each, benchmark.after_each},
                                "\n"),
                           plan);
}

std::string program_with_fixed_path(const FileTree& tree, const Path& workspace) {
    for (const auto& [name, entry] : tree.entries) {
        if (entry.kind != TreeEntry::Kind::file || (entry.mode & S_IXUSR) == 0) continue;
        const std::string content = loaded_part(entry.source);
        for (const PathMention& mention : find_mentions(content, workspace.native())) {
            if (is_data(workspace.string().append(mention.rest))) return name;
        }
    }
    return "";
}

}  // namespace daisyflow
