#include "process/pipe_reader.h"

#include <unistd.h>

#include <algorithm>
#include <array>

namespace daisyflow {

std::vector<int> descriptors_of(const std::vector<PipeReader>& readers) {
    std::vector<int> descriptors(readers.size());
    std::ranges::transform(readers, descriptors.begin(), &PipeReader::descriptor);
    return descriptors;
}

void read_pipes(const std::vector<PipeReader>& readers) {
    constexpr int most_reads = 16;
    thread_local std::array<char, 1U << 16U> buffer{};
    for (const auto& reader : readers) {
        for (int i = 0; i < most_reads; ++i) {
            const auto got = ::read(reader.descriptor, buffer.data(), buffer.size());
            if (got > 0) reader.sink({buffer.data(), static_cast<std::size_t>(got)});
            if (got < static_cast<ssize_t>(buffer.size())) break;
        }
    }
}

}  // namespace daisyflow
