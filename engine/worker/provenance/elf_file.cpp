#include "worker/provenance/elf_file.h"

#include <algorithm>
#include <cstdint>
#include <cstring>

namespace daisyflow {
namespace {

constexpr Elf64_Xword most_section_bytes = 64U << 20U;

std::string in_hexadecimal(std::string_view bytes) {
    constexpr std::string_view digits = "0123456789abcdef";
    std::string text;
    for (const char byte : bytes) {
        text += digits[static_cast<unsigned char>(byte) / 16U];
        text += digits[static_cast<unsigned char>(byte) % 16U];
    }
    return text;
}

// "GCC: (GNU) 8.5.0 20210514 (Red Hat 8.5.0-4)" has its version after the first parentheses.
bool is_older_gcc(const std::string& one, const std::string& other) {
    return ::strverscmp(one.substr(one.find(')') + 1).c_str(),
                        other.substr(other.find(')') + 1).c_str()) < 0;
}

}  // namespace

ElfFile::ElfFile(const std::filesystem::path& path) {
    std::error_code error;
    if (!std::filesystem::is_regular_file(path, error)) return;
    size_ = std::filesystem::file_size(path, error);
    file_.open(path, std::ios::binary);
    const std::string start = read(0, sizeof header_);
    if (start.size() < sizeof header_ || !start.starts_with(ELFMAG) ||
        start[EI_CLASS] != ELFCLASS64)
        return;
    std::memcpy(&header_, start.data(), sizeof header_);
    const std::string table = read(header_.e_shoff, header_.e_shnum * sizeof(Elf64_Shdr));
    sections_.resize(table.size() / sizeof(Elf64_Shdr));
    if (header_.e_shstrndx >= sections_.size()) return;
    std::memcpy(sections_.data(), table.data(), sections_.size() * sizeof(Elf64_Shdr));
    names_ = read(sections_[header_.e_shstrndx].sh_offset, sections_[header_.e_shstrndx].sh_size);
}

std::string ElfFile::read(Elf64_Off offset, Elf64_Xword size) {
    if (offset >= size_) return "";
    std::string bytes(std::min({size, size_ - offset, most_section_bytes}), '\0');
    file_.clear();
    file_.seekg(static_cast<std::streamoff>(offset));
    file_.read(bytes.data(), static_cast<std::streamsize>(bytes.size()));
    bytes.resize(static_cast<std::size_t>(file_.gcount()));
    return bytes;
}

std::string ElfFile::section(std::string_view name) {
    for (const Elf64_Shdr& one : sections_) {
        if (one.sh_name < names_.size() && name == &names_[one.sh_name] &&
            one.sh_type != SHT_NOBITS && (one.sh_flags & SHF_COMPRESSED) == 0)
            return read(one.sh_offset, one.sh_size);
    }
    return "";
}

std::vector<std::string> ElfFile::strings(std::string_view name, std::string_view prefix) {
    const std::string content = section(name);
    std::vector<std::string> found;
    for (std::size_t at = 0; at < content.size();) {
        const std::string_view text(&content[at]);
        if (!text.empty() && text.starts_with(prefix)) found.emplace_back(text);
        at += text.size() + 1;
    }
    return found;
}

std::vector<std::string> ElfFile::compilers() {
    std::vector<std::string> names = strings(".comment");
    std::erase_if(names, [](const std::string& name) {
        return name.starts_with("Linker:") || name.starts_with("mold ");
    });
    const auto is_gcc = [](const std::string& name) { return name.starts_with("GCC:"); };
    if (names.size() < 2 || is_object()) return names;
    if (std::ranges::all_of(names, is_gcc)) return {std::ranges::max(names, is_older_gcc)};
    std::erase_if(names, is_gcc);
    return names;
}

std::string ElfFile::identity() {
    constexpr std::size_t shown_bytes = 6;
    constexpr std::size_t id_offset = sizeof(Elf64_Nhdr) + sizeof "GNU";
    if (const std::string note = section(".note.gnu.build-id"); note.size() > id_offset)
        return "build id " + in_hexadecimal(note.substr(id_offset, shown_bytes));
    std::uint64_t hash = 0xcbf29ce484222325U + size_;  // FNV-1a
    for (const char byte : read(0, size_))
        hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001b3U;
    std::string bytes(shown_bytes, '\0');
    std::memcpy(bytes.data(), &hash, bytes.size());
    return "checksum " + in_hexadecimal(bytes);
}

std::pair<std::string, std::string> describe_library(const std::filesystem::path& path) {
    std::error_code error;
    const std::filesystem::path real = std::filesystem::canonical(path, error);
    ElfFile file(real);
    if (!file.is_valid()) return {};
    const std::string name = real.filename();
    const std::size_t suffix = name.rfind(".so.");
    const std::size_t minor = suffix == std::string::npos ? suffix : name.find('.', suffix + 4);
    if (minor == std::string::npos) return {real, file.identity()};
    return {real.parent_path() / name.substr(0, minor),
            name.substr(suffix + 4) + ", " + file.identity()};
}

}  // namespace daisyflow
