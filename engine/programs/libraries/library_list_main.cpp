// daisyflow-libraries: lists the libraries that the dynamic loader gives $DAISYFLOW_PROGRAM in this
// environment, without running that program. It is linked statically, because it also runs inside
// containers.
//
//     daisyflow-libraries list   prints "library", path and version, and "compiler" and its name
//     daisyflow-libraries mpi    also prints "mpi" and the MPI library's release
//
// Each line has its fields separated by tabs.
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <sstream>

#include "worker/provenance/elf_file.h"

namespace {

namespace fs = std::filesystem;
using daisyflow::ElfFile;

std::string variable(const char* name) {
    const char* value = std::getenv(name);
    return value != nullptr ? value : "";
}

fs::path find_program(const std::string& name) {
    std::error_code error;
    if (name.find('/') != std::string::npos) return fs::canonical(name, error);
    std::istringstream folders(variable("PATH"));
    for (std::string folder; std::getline(folders, folder, ':');) {
        const fs::path file = fs::path(folder) / name;
        if (fs::is_regular_file(file, error) && ::access(file.c_str(), X_OK) == 0)
            return fs::canonical(file, error);
    }
    return {};
}

std::string output_of(std::string program, std::string option, std::string argument = "") {
    std::array<int, 2> ends{};
    if (::pipe(ends.data()) != 0) return "";
    posix_spawn_file_actions_t actions{};
    ::posix_spawn_file_actions_init(&actions);
    ::posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    const std::array<char*, 4> words{program.data(), option.data(),
                                     argument.empty() ? nullptr : argument.data(), nullptr};
    pid_t pid = 0;
    const int error = ::posix_spawn(&pid, words[0], &actions, nullptr, words.data(), environ);
    ::posix_spawn_file_actions_destroy(&actions);
    ::close(ends[1]);
    std::string output;
    std::array<char, 4096> buffer{};
    for (ssize_t got = 0; (got = ::read(ends[0], buffer.data(), buffer.size())) > 0;)
        output.append(buffer.data(), static_cast<std::size_t>(got));
    ::close(ends[0]);
    int status = 1;
    if (error == 0) ::waitpid(pid, &status, 0);
    return status == 0 ? output : "";
}

// The loader prints "\tlibz.so.1 => /lib/libz.so.1 (0x7f...)", or only a path before the address.
std::vector<fs::path> libraries_of(const fs::path& program) {
    const bool is_library = program.filename().string().find(".so") != std::string::npos;
    const auto loader = ElfFile(is_library ? "/bin/sh" : program).strings(".interp");
    if (loader.empty()) return {};
    std::istringstream lines(output_of(loader[0], "--list", program));
    std::vector<fs::path> paths;
    for (std::string line; std::getline(lines >> std::ws, line);) {
        line = line.substr(0, line.rfind(" (0x"));
        if (const auto arrow = line.find(" => "); arrow != std::string::npos)
            line.erase(0, arrow + 4);
        if (line.find('/') != std::string::npos && line != loader[0]) paths.emplace_back(line);
    }
    return paths;
}

// Asks the program that is installed with the library. One in the PATH may be another MPI's.
std::string mpi_release_of(const fs::path& library) {
    const bool is_open_mpi = !ElfFile(library).strings(".dynstr", "ompi_").empty();
    fs::path folder = library.parent_path();
    // Debian keeps libraries in lib/x86_64-linux-gnu.
    if (folder.filename().string().find("-linux-") != std::string::npos)
        folder = folder.parent_path();
    const fs::path program =
        folder.parent_path() / "bin" / (is_open_mpi ? "ompi_info" : "mpichversion");
    const std::string printed = output_of(program, "--version");
    return printed.substr(0, printed.find('\n'));
}

}  // namespace

int main(int argc, char** argv) {
    const std::string verb = argc == 2 ? argv[1] : "";
    if (verb != "list" && verb != "mpi") {
        std::fputs("daisyflow-libraries is started by daisyflow, not by hand\n", stderr);
        return 2;
    }
    const fs::path program = find_program(variable("DAISYFLOW_PROGRAM"));
    for (const auto& compiler : ElfFile(program).compilers())
        std::printf("compiler\t%s\n", compiler.c_str());
    for (const fs::path& library : libraries_of(program)) {
        const auto [path, version] = daisyflow::describe_library(library);
        if (path.empty()) continue;
        std::printf("library\t%s\t%s\n", path.c_str(), version.c_str());
        if (verb != "mpi" || !library.filename().string().starts_with("libmpi")) continue;
        if (const std::string release = mpi_release_of(path); !release.empty())
            std::printf("mpi\t%s\n", release.c_str());
    }
    return 0;
}
