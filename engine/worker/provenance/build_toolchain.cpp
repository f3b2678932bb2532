#include "worker/provenance/build_toolchain.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/regex_and_glob.h"
#include "base/text.h"
#include "worker/environment/software_environment.h"
#include "worker/provenance/elf_file.h"
#include "worker/provenance/library_listing.h"
#include "worker/provenance/program_search.h"
#include "worker/secret_redaction.h"

namespace daisyflow {
namespace {

// These leave no name in the files that they write, whose start-up code names GCC.
constexpr const char* unmarked_compilers =
    R"(nvc|nvc\+\+|nvfortran|pg(cc|c\+\+|fortran|f90)|nagfor)";

bool is_compiler_name(const std::string& name) {
    static const Pattern compiler(fmt::format(
        R"(^(\w+-){{0,4}}(cc|CC|c\+\+|ftn|f77|f95|gcc|g\+\+|gfortran|(amd|arm)?(clang|clang\+\+|)"
        R"(flang)|flang-new|ic[cx]|icp[cx]|ifort|ifx|nvcc|hipcc|rustc|)"
        R"(mpi(i?cc|CC|cxx|c\+\+|f77|f90|i?fort|icx|icpc|icpx|ifx)(\.\w+)?|{})(-[0-9.]+)?$)",
        unmarked_compilers));
    return compiler.found_in(name);
}

// The options that can change the code, with their values. Dots stand for what is not known.
std::string code_options(const Strings& words) {
    static const Pattern has_value(
        R"(^(-[DUxC]|--param|-mllvm|-X(compiler|ptxas|clang)|-(gencode|arch|code|ccbin|target|tp)|)"
        R"(-(fp-model|align|std|maxrregcount)|)"
        R"(--(gpu-architecture|generate-code|compiler-options))$)");
    static const Pattern has_path(R"(^-([oILJ]|M[FTQ]|isystem|iquote|include|module|Xlinker)$)");
    // Warnings, search paths, and the files that are written.
    static const Pattern is_idle(R"(^-([ILJW]|isystem|iquote|c$|M(M?D?|[PG])$|M[FTQ]|o[^p]))");
    Strings options;
    for (std::size_t i = 0; i < words.size(); ++i) {
        std::string option = words[i];
        if (has_path.found_in(option)) {
            ++i;
            continue;
        }
        if (has_value.found_in(option) && i + 1 < words.size())
            option.append(option == "-D" || option == "-U" ? "" : " ").append(words[++i]);
        const bool is_option = option.size() > 1 && option[0] == '-';
        const bool may_be_option = option.starts_with(unknown_text) && !contains(option, '.');
        if ((!is_option && !may_be_option) || is_idle.found_in(option)) continue;
        const std::size_t macro = option.find("-D");
        if (const auto equals = option.find('=', macro); equals != std::string::npos)
            remember_secrets(
                {{option.substr(macro + 2, equals - macro - 2), option.substr(equals + 1)}});
        const std::size_t unknown = option.find(unknown_text);
        options.push_back(unknown == std::string::npos ? option
                                                       : option.substr(0, unknown) + "...");
    }
    return join(options, " ");
}

// Applies a `module` command to the list of those that are loaded.
void change_modules(Strings words, Strings& loaded) {
    std::erase_if(words, [](const std::string& word) { return word.starts_with('-'); });
    if (words.size() < 2) return;
    const std::string& verb = words[1];
    const bool swaps = verb == "swap" || verb == "switch";
    if (verb == "purge" || verb == "reset" || verb == "restore") loaded.clear();
    for (std::size_t i = 2; i < words.size(); ++i) {
        const bool loads = verb == "load" || verb == "add" || (swaps && i + 1 == words.size());
        if (!loads && !swaps && verb != "unload" && verb != "rm") return;
        // One version of a module takes the place of another.
        static const Pattern versioned(R"(^(.*)/\d[^/]*$)");
        const auto match = versioned.find(words[i]);
        const std::string family = (match ? std::string(match->group) : words[i]) + '/';
        std::erase_if(loaded,
                      [&](const std::string& one) { return (one + '/').starts_with(family); });
        if (loads) loaded.push_back(contains(words[i], unknown_text) ? "..." : words[i]);
    }
}

class ToolchainSearch {
public:
    ToolchainSearch(const FinishedBuild& build, const TaskContext& task, const Execution& execution)
        : build_(build),
          execution_(execution),
          workspace_(workspace_in(task.plan, build.directory)),
          folders_(build.script, build.directory, task),
          state_{&build.script, build.script.directory} {}

    Pairs run() && {
        Strings modules = split(state_.value_of("LOADEDMODULES").value_or(""), ":");
        for_each_program(build_.script, workspace_, [&](const Strings& words, const auto& state) {
            state_ = state;
            if (words[0] == "module") change_modules(words, modules);
            add_command(words);
        });
        if (make_state_) state_ = *make_state_;
        state_.directory = build_.script.directory;
        add_logged_commands();
        add_written_files();
        add_mpi();
        if (!modules.empty()) found_["modules"].insert(join(modules, " "));
        return as_pairs();
    }

private:
    void add(const std::string& key, const std::string& value) {
        if (!trim(value).empty()) found_[key].emplace(trim(value));
    }

    // An MPI wrapper takes its compiler from a variable, or from an option such as -cc=clang.
    [[nodiscard]] std::optional<Script> version_script(const Strings& words) const {
        static const Pattern variable("^(OMPI|MPICH|I_MPI)_(CC|CXX|FC|F77|F90)$");
        static const Pattern option("^-(cc|cxx|fc|f77|f90)=");
        if (!state_.is_known()) return std::nullopt;
        Strings command{shell_quoted(words[0])};
        for (const auto& word : words) {
            if (option.found_in(word)) command.push_back(shell_quoted(word));
        }
        Script script = state_.script_for(join(command, " ") + " --version");
        for (const auto& [name, value] : state_.variables) {
            if (!variable.found_in(name)) continue;
            if (contains(value, unknown_text)) return std::nullopt;
            script.environment[name] = value;
        }
        return script;
    }

    void add_compiler(const Strings& words) {
        const std::string& program = words[0];
        constexpr std::size_t most_compilers = 10;
        if (compilers_.size() >= most_compilers || !compilers_.insert(program).second) return;
        const std::string name = Path(program).filename();
        if (Pattern(fmt::format("^({})$", unmarked_compilers)).found_in(name))
            has_unmarked_compiler_ = true;
        const auto script = version_script(words);
        if (!script) return;
        const std::string printed = execution_.output_of(*script);
        if (const auto line = Pattern(R"(^.*\d\.\d.*$)").find(printed))
            add(name, std::string(line->whole));
    }

    void add_command(const Strings& words) {
        static const Pattern source(R"((?i)\.(c|cc|cpp|cxx|c\+\+|cu|hip|rs|f|f\d\d|for)$)");
        static const Pattern flags("^(C|CXX|CPP|F|FC|LD|NVCC|CUDA)FLAGS$");
        const std::string name = Path(words[0]).filename();
        const auto is_source = [](const std::string& word) { return source.found_in(word); };
        const auto makes_no_code = [](const std::string& word) {
            return word == "-E" || word == "-M" || word == "-MM" || word == "-fsyntax-only";
        };
        if (is_compiler_name(name) && std::ranges::any_of(words, is_source) &&
            std::ranges::none_of(words, makes_no_code)) {
            add_compiler(words);
            add(name + " flags", code_options(words));
        }
        if (name != "make" && name != "cmake" && name != "configure") return;
        // These programs take flags from their environment and from their arguments.
        ShellState given = state_;
        for (const auto& word : words) given.take_assignment(word);
        if (name != "configure") make_state_ = given;
        given.variables.insert(build_.script.environment.begin(), build_.script.environment.end());
        for (const auto& [variable, value] : given.variables) {
            if (flags.found_in(variable)) add(variable, code_options(split(value, " \t")));
        }
    }

    // make prints the commands that it runs.
    void add_logged_commands() {
        const std::string log = read_if_present(execution_.log_file()).value_or("");
        for (const auto& line : split(log, "\n")) {
            Strings words = split(line, " \t");
            if (words.size() > 3 && words[0] == "cd" && words[2] == "&&")
                words.erase(words.begin(), words.begin() + 3);
            if (!words.empty() && words[0].ends_with("ccache")) words.erase(words.begin());
            // A line without options, such as "CC main.c", is a progress message.
            if (line.find(" -") != std::string::npos && !words.empty() &&
                is_compiler_name(Path(words[0]).filename()))
                add_command(words);
        }
    }

    void add_written_files() {
        constexpr std::size_t most_files = 5000;
        std::size_t files = 0;
        for (const auto& name : build_.written) {
            static const Pattern compiled(R"((^|/)[^./]+$|\.(o|so|x|exe|out|bin)$|\.so\.)");
            if (name.ends_with("CMakeCache.txt")) add_cmake_cache(workspace_ / name);
            // CMake tries each compiler in a folder named after its own version.
            static const Pattern trial(R"(CMakeFiles/\d+\.\d)");
            if (!compiled.found_in(name) || trial.found_in(name) || ++files > most_files) continue;
            ElfFile file(workspace_ / name);
            if (file.is_valid()) add_compiled_file(name, file);
        }
    }

    void add_compiled_file(const std::string& name, ElfFile& file) {
        for (const auto& compiler : file.compilers()) {
            if (file.is_object() || !has_unmarked_compiler_ || !compiler.starts_with("GCC:"))
                add("compilers", compiler);
        }
        if (file.is_object()) return;
        if (mpi_program_.empty() && !file.strings(".dynstr", "libmpi").empty()) mpi_program_ = name;
        // With -g, GCC writes its options here as DW_AT_producer. Reading them is slow.
        constexpr int most_programs = 20;
        if (++programs_ > most_programs) return;
        for (const auto& producer : file.strings(".debug_str", "GNU ")) {
            if (!producer.starts_with("GNU AS"))
                add("flags in the debug information", code_options(split(producer, " ")));
        }
    }

    // A project enables languages that it does not use, so each needs an object file to count.
    void add_cmake_cache(const Path& file) {
        static const Pairs objects{{"C", R"(\.c\.o$)"},
                                   {"CXX", R"(\.(cc|cpp|cxx|C)\.o$)"},
                                   {"Fortran", R"(\.[fF](\d\d)?\.o$)"},
                                   {"CUDA", R"(\.cu\.o$)"}};
        const std::string cache = read_if_present(file).value_or("");
        const auto value_of = [&](const std::string& name) {
            const auto match = Pattern(fmt::format("(?i)^CMAKE_{}:\\w+=(.*)$", name)).find(cache);
            return match ? std::string(match->group) : "";
        };
        const std::string type = value_of("BUILD_TYPE");
        add("CMAKE_BUILD_TYPE", type);
        for (const auto& [language, ending] : objects) {
            const auto is_object = [pattern = Pattern(ending)](const std::string& name) {
                return pattern.found_in(name);
            };
            const std::string compiler = value_of(language + "_COMPILER");
            if (compiler.empty() || std::ranges::none_of(build_.written, is_object)) continue;
            add_compiler({compiler});
            const std::string of_type =
                is_variable_name(type) ? value_of(fmt::format("{}_FLAGS_{}", language, type)) : "";
            const std::string all = fmt::format("{} {}", value_of(language + "_FLAGS"), of_type);
            add(fmt::format("CMAKE_{}_FLAGS", language), code_options(split(all, " ")));
        }
    }

    void add_mpi() {
        if (mpi_program_.empty()) return;
        const LibraryListing listing =
            list_libraries("mpi", "./" + mpi_program_, state_, execution_);
        add("mpi", listing.mpi);
        for (const auto& [path, version] : folders_.with_stable_names(listing.libraries)) {
            if (Path(path).filename().string().starts_with("libmpi"))
                add("mpi library", fmt::format("{} ({})", path, version));
        }
    }

    // The values are sorted, because a parallel build gives them in any order.
    [[nodiscard]] Pairs as_pairs() const {
        constexpr std::size_t longest_value = 1000;
        Pairs pairs;
        pairs.reserve(found_.size());
        for (const auto& [key, values] : found_) {
            const std::string all = without_secrets(join({values.begin(), values.end()}, "; "));
            pairs.emplace_back(
                key, shortened(printable(folders_.with_stable_paths(all)), longest_value));
        }
        return pairs;
    }

    const FinishedBuild& build_;
    const Execution& execution_;
    Path workspace_;
    RunFolders folders_;
    ShellState state_;                      // at the script's latest command
    std::optional<ShellState> make_state_;  // in which the commands in the log ran
    std::map<std::string, std::set<std::string>> found_;
    std::set<std::string> compilers_;
    bool has_unmarked_compiler_ = false;
    int programs_ = 0;
    std::string mpi_program_;
};

}  // namespace

Pairs toolchain_of(const FinishedBuild& build, const TaskContext& task,
                   const Execution& execution) try {
    return ToolchainSearch(build, task, execution).run();
} catch (const SystemError&) {
    return {};  // a file that cannot be read must not undo a build
}

}  // namespace daisyflow
