#include "kernels/cpu/first_touch_buffer.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <stdexcept>
#include <string>
#include <system_error>

#include "kernels/cpu/simd_loops.h"

namespace daisyflow::cpu {
namespace {

constexpr std::size_t huge_page = 2U << 20U;

}  // namespace

Buffer::Buffer(std::size_t bytes)
    : mapped_bytes_(bytes + 2 * huge_page),
      mapping_(::mmap(nullptr, mapped_bytes_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
                      -1, 0)) {
    if (mapping_ == MAP_FAILED) {
        throw std::system_error(errno, std::generic_category(), "cannot allocate; lower 'size'");
    }
    const auto misalignment = reinterpret_cast<std::uintptr_t>(mapping_) % huge_page;
    start_ = static_cast<char*>(mapping_) + (huge_page - misalignment);
    // Where this is refused the kernel runs on small pages, like any other program there.
    ::madvise(mapping_, mapped_bytes_, MADV_HUGEPAGE);
}

Buffer::~Buffer() {
    ::munmap(mapping_, mapped_bytes_);
}

std::size_t part_bytes(std::uint64_t size, std::size_t parts, std::uint64_t past_caches) {
    constexpr std::uint64_t least_default = 256U << 20U;
    const auto memory = static_cast<std::uint64_t>(::sysconf(_SC_PHYS_PAGES)) *
                        static_cast<std::uint64_t>(::sysconf(_SC_PAGESIZE));
    if (size == 0) size = std::min(std::max(2 * past_caches, least_default), memory / 3);
    if (size > memory) {
        throw std::runtime_error("'size' is more than this node's " + std::to_string(memory) +
                                 " bytes of memory; lower it");
    }
    if (size < parts * block_bytes) {
        throw std::runtime_error("'size' is too small for this many threads; raise it to " +
                                 std::to_string(parts * block_bytes) + " bytes or more");
    }
    return size / parts / block_bytes * block_bytes;
}

}  // namespace daisyflow::cpu
