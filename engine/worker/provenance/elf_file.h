// Reads what a program, library or object file says about its origin. This uses none of the engine,
// because daisyflow-libraries shares it.
#pragma once

#include <elf.h>

#include <filesystem>
#include <fstream>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace daisyflow {

// A file that is missing, damaged or not 64-bit ELF gives empty answers.
class ElfFile {
public:
    explicit ElfFile(const std::filesystem::path& path);

    [[nodiscard]] bool is_valid() const { return header_.e_type != ET_NONE; }
    [[nodiscard]] bool is_object() const { return header_.e_type == ET_REL; }

    // The first 64 MiB of a section, unless it is compressed.
    [[nodiscard]] std::string section(std::string_view name);

    // The strings in a section that start with `prefix`.
    [[nodiscard]] std::vector<std::string> strings(std::string_view name,
                                                   std::string_view prefix = "");

    // The compilers that .comment names. The start-up code of every program is from GCC, so a
    // linked file gives GCC only if it names no other compiler, and then only the newest.
    [[nodiscard]] std::vector<std::string> compilers();

    // "build id 1a2b3c4d5e6f", or a checksum if it has none.
    [[nodiscard]] std::string identity();

private:
    [[nodiscard]] std::string read(Elf64_Off offset, Elf64_Xword size);

    std::ifstream file_;
    Elf64_Off size_ = 0;
    Elf64_Ehdr header_{};
    std::vector<Elf64_Shdr> sections_;
    std::string names_;
};

// Returns a library's real path up to its major version, which stays the same after an update, and
// its whole version and identity: {"/usr/lib/libz.so.1", "1.2.13, build id 1a2b3c4d5e6f"}.
[[nodiscard]] std::pair<std::string, std::string> describe_library(
    const std::filesystem::path& path);

}  // namespace daisyflow
