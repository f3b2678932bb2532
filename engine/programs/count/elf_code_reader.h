// The machine code of an ELF program or library, by the addresses that it was linked for.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "base/files.h"
#include "programs/count/instruction_flops.h"

namespace daisyflow {

class ObjectFile {
public:
    // One that is gone, or is not for x86-64 or AArch64, holds no code.
    explicit ObjectFile(const Path& path);

    // Nothing if there is no code at the address.
    [[nodiscard]] std::optional<InstructionWork> work_at(std::uint64_t address) const;

    // Whether it lies in code beside the main section, such as the stubs of calls to libraries.
    [[nodiscard]] bool is_beside_text(std::uint64_t address) const;

private:
    struct Segment {
        std::uint64_t address;
        std::uint64_t offset;
        std::uint64_t size;

        [[nodiscard]] bool holds(std::uint64_t place) const { return place - address < size; }
    };

    Descriptor file_;
    bool is_arm_ = false;
    std::vector<Segment> segments_;
    std::vector<Segment> side_sections_;
};

}  // namespace daisyflow
