#include "programs/count/elf_code_reader.h"

#include <elf.h>
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>

namespace daisyflow {
namespace {

template <typename Header>
bool read_at(const Descriptor& file, std::uint64_t offset, Header& header) {
    return ::pread(file.get(), &header, sizeof header, static_cast<off_t>(offset)) == sizeof header;
}

}  // namespace

ObjectFile::ObjectFile(const Path& path) : file_(::open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
    Elf64_Ehdr elf{};
    if (!read_at(file_, 0, elf) || std::memcmp(elf.e_ident, ELFMAG, SELFMAG) != 0 ||
        elf.e_ident[EI_CLASS] != ELFCLASS64 ||
        (elf.e_machine != EM_X86_64 && elf.e_machine != EM_AARCH64))
        return;
    is_arm_ = elf.e_machine == EM_AARCH64;
    for (std::uint64_t i = 0; i < elf.e_phnum; ++i) {
        Elf64_Phdr part{};
        if (read_at(file_, elf.e_phoff + i * elf.e_phentsize, part) && part.p_type == PT_LOAD &&
            (part.p_flags & PF_X) != 0)
            segments_.push_back({part.p_vaddr, part.p_offset, part.p_filesz});
    }
    Elf64_Shdr names{};
    read_at(file_, elf.e_shoff + std::uint64_t{elf.e_shstrndx} * elf.e_shentsize, names);
    for (std::uint64_t i = 0; i < elf.e_shnum; ++i) {
        Elf64_Shdr section{};
        std::array<char, sizeof ".text"> name{};
        if (read_at(file_, elf.e_shoff + i * elf.e_shentsize, section) &&
            (section.sh_flags & SHF_EXECINSTR) != 0 &&
            read_at(file_, names.sh_offset + section.sh_name, name) &&
            std::memcmp(name.data(), ".text", name.size()) != 0)
            side_sections_.push_back({section.sh_addr, section.sh_offset, section.sh_size});
    }
}

bool ObjectFile::is_beside_text(std::uint64_t address) const {
    return std::ranges::any_of(side_sections_,
                               [&](const Segment& section) { return section.holds(address); });
}

std::optional<InstructionWork> ObjectFile::work_at(std::uint64_t address) const {
    for (const Segment& segment : segments_) {
        if (!segment.holds(address)) continue;
        std::array<char, 16> bytes{};
        const auto got = ::pread(file_.get(), bytes.data(), bytes.size(),
                                 static_cast<off_t>(segment.offset + address - segment.address));
        if (got <= 0) return std::nullopt;
        const std::string_view code(bytes.data(), static_cast<std::size_t>(got));
        return is_arm_ ? work_of_aarch64(code) : work_of_x86_64(code);
    }
    return std::nullopt;
}

}  // namespace daisyflow
