// What every test may need: a folder of its own, the project's files, and a way to be skipped.
#pragma once

#include <doctest/doctest.h>

#include <string>

#include "base/files.h"

namespace daisyflow::test {

class Scratch {
public:
    Scratch();
    Scratch(const Scratch&) = delete;
    Scratch& operator=(const Scratch&) = delete;
    ~Scratch();

    [[nodiscard]] const Path& path() const { return path_; }

    // Makes the folders above it too.
    void write(const Path& name, const std::string& content) const;

private:
    Path path_;
};

extern const Path source_dir;
extern const Path binary_dir;

// True if the test is to return, and be reported as skipped. It fails instead if
// DAISYFLOW_TEST_REQUIRE lists the capability, which is one of those in capabilities.txt.
[[nodiscard]] bool skip_unless(bool available, const std::string& capability);

// These ask the system and not daisyflow, so that a broken probe does not look like absent
// hardware.
[[nodiscard]] bool cpu_has(const std::string& flag);
[[nodiscard]] bool has_nvidia_gpu();
[[nodiscard]] bool has_opencl_driver(const std::string& vendor);

}  // namespace daisyflow::test

// Shows the whole text when it fails.
#define CHECK_HAS(text, part)                           \
    CHECK(doctest::String(std::string(text).c_str()) == \
          doctest::Contains(std::string(part).c_str()))
