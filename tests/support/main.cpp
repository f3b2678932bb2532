#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>

#include <iostream>

#include "tests/support/scratch.h"

namespace daisyflow::test {
namespace {
bool was_skipped = false;
}

bool skip_unless(bool available, const std::string& what) {
    if (!available) std::cout << "skipped: this needs " << what << '\n';
    was_skipped = was_skipped || !available;
    return !available;
}

}  // namespace daisyflow::test

int main(int argc, char** argv) {
    constexpr int ctest_skipped = 77;
    const int status = doctest::Context(argc, argv).run();
    return status == 0 && daisyflow::test::was_skipped ? ctest_skipped : status;
}
