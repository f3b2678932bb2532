#include "base/file_descriptor.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "base/error.h"

namespace daisyflow {

Descriptor::~Descriptor() {
    if (is_open()) ::close(number_);
}

void Descriptor::write_all(std::string_view bytes, const std::string& name) const {
    while (!bytes.empty()) {
        const auto written = ::write(number_, bytes.data(), bytes.size());
        if (written < 0 && errno != EINTR) throw_errno("cannot write " + name);
        if (written > 0) bytes.remove_prefix(static_cast<std::size_t>(written));
    }
}

void Descriptor::close(const std::string& name) {
    if (is_open() && ::close(std::exchange(number_, -1)) != 0 && errno != EINTR)
        throw_errno("cannot write " + name);
}

Pipe::Pipe() {
    std::array<int, 2> ends{};
    if (::pipe2(ends.data(), O_CLOEXEC) != 0) throw_errno("cannot make a pipe");
    reader = Descriptor(ends[0]);
    writer = Descriptor(ends[1]);
    ::fcntl(reader.get(), F_SETFL, O_NONBLOCK);
}

}  // namespace daisyflow
