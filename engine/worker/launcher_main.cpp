// daisyflow-launcher: starts and times a command from inside a container, so that the container's
// own start-up is no part of the figure. It is linked statically and uses none of the engine,
// because the container has libraries of its own or none.
//
//     daisyflow-launcher environment FILE   writes its environment to FILE
//     daisyflow-launcher run FILE           runs what FILE asks, and leaves "status seconds" there
//
// A request is NUL-terminated strings in four lists, each ended by an empty string: the working
// directory, the environment, the plain words if there are any, and the shell's arguments.
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <string>
#include <vector>

namespace {

using File = std::unique_ptr<FILE, int (*)(FILE*)>;
using Clock = std::chrono::steady_clock;

int fail(const char* what) {
    std::fprintf(stderr, "daisyflow: %s: %s\n", what, std::strerror(errno));
    return 1;
}

int write_file(const char* path, const std::string& content) {
    const File file(std::fopen(path, "we"), std::fclose);
    const bool written =
        file && std::fwrite(content.data(), 1, content.size(), file.get()) == content.size() &&
        std::fflush(file.get()) == 0;
    return written ? 0 : fail(path);
}

std::vector<char*> take_list(char*& cursor) {
    std::vector<char*> list;
    for (; *cursor != '\0'; cursor += std::strlen(cursor) + 1) list.push_back(cursor);
    ++cursor;
    list.push_back(nullptr);
    return list;
}

int run(const char* path) {
    std::string request;
    const File file(std::fopen(path, "re"), std::fclose);
    if (!file) return fail(path);
    for (int byte = 0; (byte = std::fgetc(file.get())) != EOF;) request += static_cast<char>(byte);
    request.append(8, '\0');
    char* cursor = request.data();
    const auto directory = take_list(cursor);
    auto environment = take_list(cursor);
    const auto words = take_list(cursor);
    const auto shell = take_list(cursor);
    if (directory[0] != nullptr && ::chdir(directory[0]) != 0) return fail(directory[0]);

    char** const inherited = environ;
    for (const auto* arguments : {&words, &shell}) {
        if (arguments->front() == nullptr) continue;
        // The plain words are looked up in the command's PATH, the shell in the container's.
        environ = arguments == &words ? environment.data() : inherited;
        pid_t pid = 0;
        const auto start = Clock::now();
        errno = ::posix_spawnp(&pid, arguments->front(), nullptr, nullptr, arguments->data(),
                               environment.data());
        environ = inherited;
        if (errno != 0) continue;
        int status = 0;
        if (::waitpid(pid, &status, 0) != pid) return fail("waiting for the command");
        const auto nanoseconds = std::chrono::nanoseconds(Clock::now() - start).count();
        return write_file(path, std::to_string(status) + " " + std::to_string(nanoseconds) + "e-9");
    }
    return fail("this command needs bash, which cannot be started in the container");
}

}  // namespace

int main(int argc, char** argv) {
    const std::string verb = argc == 3 ? argv[1] : "";
    if (verb == "run") return run(argv[2]);
    if (verb != "environment") {
        std::fputs("daisyflow-launcher is started by daisyflow, not by hand\n", stderr);
        return 2;
    }
    std::string packed;
    for (char** entry = environ; *entry != nullptr; ++entry) packed.append(*entry).push_back('\0');
    return write_file(argv[2], packed);
}
