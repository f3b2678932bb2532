#include "base/files.h"

#include <atomic>
#include <thread>

#include "base/error.h"
#include "tests/support/scratch.h"

namespace daisyflow {

TEST_CASE("exactly one of many claimants writes a file") {
    const test::Scratch scratch;
    for (int round = 0; round < 10; ++round) {
        const Path file = scratch.path() / std::to_string(round);
        std::atomic<int> winners = 0;
        std::atomic<int> winner = -1;
        std::vector<std::jthread> claimants;
        claimants.reserve(8);
        for (int i = 0; i < 8; ++i) {
            claimants.emplace_back([&, i] {
                if (!write_once(file, std::to_string(i))) return;
                ++winners;
                winner = i;
            });
        }
        claimants.clear();
        CHECK(winners == 1);
        CHECK(read_file(file) == std::to_string(winner));
    }
    CHECK(std::distance(std::filesystem::directory_iterator(scratch.path()), {}) == 10);
}

TEST_CASE("a failed write names the file and the cause") {
    CHECK_THROWS_WITH_AS(open_for_append("/dev/full").write_all("x", "the log"),
                         "cannot write the log: No space left on device", SystemError);
}

}  // namespace daisyflow
