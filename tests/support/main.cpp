#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>

#include <algorithm>
#include <iostream>

#include "base/environment_variables.h"
#include "base/text.h"
#include "tests/support/scratch.h"

namespace daisyflow::test {
namespace {

bool was_skipped = false;

std::string description_of(const std::string& capability) {
    for (const auto& line : split(read_file(source_dir / "tests/support/capabilities.txt"), "\n")) {
        if (line.starts_with(capability + ' '))
            return std::string(trim(line.substr(capability.size())));
    }
    FAIL("tests/support/capabilities.txt does not have ", capability);
    return "";
}

}  // namespace

bool skip_unless(bool available, const std::string& capability) {
    const std::string description = description_of(capability);
    if (available) return false;
    if (contains(split(variable("DAISYFLOW_TEST_REQUIRE"), ", "), capability)) {
        FAIL_CHECK("DAISYFLOW_TEST_REQUIRE lists ", capability, ", and this test lacks ",
                   description);
    } else {
        std::cout << "skipped: this needs " << description << '\n';
        was_skipped = true;
    }
    return true;
}

bool cpu_has(const std::string& flag) {
    return contains(split(read_file("/proc/cpuinfo"), " \n"), flag);
}

bool has_nvidia_gpu() {
    return std::ranges::any_of(list_directory("/dev"), [](const std::string& name) {
        return name.starts_with("nvidia") && name.find_first_of("0123456789") == 6;
    });
}

bool has_opencl_driver(const std::string& vendor) {
    const std::string chosen = variable("OCL_ICD_VENDORS");
    return path_exists(Path(chosen.empty() ? "/etc/OpenCL/vendors" : chosen) / (vendor + ".icd"));
}

}  // namespace daisyflow::test

int main(int argc, char** argv) {
    constexpr int ctest_skipped = 77;
    const int status = doctest::Context(argc, argv).run();
    return status == 0 && daisyflow::test::was_skipped ? ctest_skipped : status;
}
