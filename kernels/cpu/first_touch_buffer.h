// Untouched memory, whose pages are placed in the NUMA domain of the first thread that writes them.
#pragma once

#include <cstddef>
#include <cstdint>

namespace daisyflow::cpu {

class Buffer {
public:
    explicit Buffer(std::size_t bytes);
    Buffer(const Buffer&) = delete;
    Buffer& operator=(const Buffer&) = delete;
    ~Buffer();

    template <typename Element>
    [[nodiscard]] Element* at(std::size_t offset) const {
        return reinterpret_cast<Element*>(start_ + offset);
    }

private:
    std::size_t mapped_bytes_;
    void* mapping_;
    char* start_ = nullptr;
};

// The bytes of each of `parts` equal arrays in a working set of about `size`, or of a size well
// past the caches if that is 0. Throws if the set is too small to divide or too large for the node.
[[nodiscard]] std::size_t part_bytes(std::uint64_t size, std::size_t parts,
                                     std::uint64_t past_caches);

}  // namespace daisyflow::cpu
