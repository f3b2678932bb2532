// RAII wrappers for file descriptors and pipes.
#pragma once

#include <string>
#include <string_view>
#include <utility>

namespace daisyflow {

class Descriptor {
public:
    Descriptor() = default;
    explicit Descriptor(int number) : number_(number) {}
    Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
    Descriptor& operator=(Descriptor&& other) noexcept {
        std::swap(number_, other.number_);
        return *this;
    }
    Descriptor(const Descriptor&) = delete;
    Descriptor& operator=(const Descriptor&) = delete;
    ~Descriptor();

    [[nodiscard]] int get() const { return number_; }
    [[nodiscard]] bool is_open() const { return number_ >= 0; }

    // `name` is for the error message.
    void write_all(std::string_view bytes, const std::string& name) const;

    // For a file that was written: NFS reports a full disk or quota only when the file is closed.
    void close(const std::string& name);

private:
    int number_ = -1;
};

// The read end is non-blocking. A child inherits an end only if it is passed explicitly.
struct Pipe {
    Pipe();
    Descriptor reader;
    Descriptor writer;
};

}  // namespace daisyflow
