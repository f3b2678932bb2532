// Tests the detection of writes from a file's timestamps.
#include "worker/command/file_write_detection.h"

#include "tests/support/scratch.h"

namespace daisyflow {

TEST_CASE("timestamps distinguish a write on another node from a touch") {
    const auto times = [](int accessed, int modified, int changed, std::uint64_t inode = 1) {
        return FileTimes{true, inode, {}, {accessed, 0}, {modified, 0}, {changed, 0}};
    };
    const FileTimes before = times(20, 10, 10);
    CHECK(times_show_write(before, times(20, 30, 30)));
    CHECK(times_show_write(before, times(20, 20, 20)));  // in the second in which we read it
    CHECK(times_show_write(before, times(31, 30, 30)));  // and then read
    CHECK(times_show_write(before, times(30, 30, 30, 2)));
    CHECK_FALSE(times_show_write(before, before));
    CHECK_FALSE(times_show_write(before, times(30, 30, 30)));  // touch
    CHECK_FALSE(times_show_write(before, times(20, 5, 30)));   // touch -m -d
    CHECK_FALSE(times_show_write(before, times(20, 10, 30)));  // chmod
}

}  // namespace daisyflow
