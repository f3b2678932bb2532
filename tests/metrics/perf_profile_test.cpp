// Reading perf's report, and the reasons that are given when perf does not work.
#include "metrics/perf_profile.h"

#include <filesystem>

#include "tests/support/system_root.h"

namespace daisyflow::test {

TEST_CASE("a profile of user mode alone has a row for the time in the kernel") {
    const std::string report = "15\t15000000\tdd\t[.] main\n5\t5000000\tlibc.so.6\t[.] read\n";
    const auto rows = read_perf_report(report, true, {.system_time = 0.98}).profile;
    REQUIRE(rows.size() == 3);
    CHECK(rows[0].name == "(kernel)");
    CHECK(rows[0].share == doctest::Approx(0.98));
    CHECK(rows[1].share == doctest::Approx(0.015));
    CHECK(rows[1].note.empty());
    CHECK(rows[2].note == "from fewer than 10 samples");
}

TEST_CASE("a profile says when it lacks the kernel, or has few samples") {
    const auto profile = [](const std::string& samples, bool is_user_mode_only) {
        return read_perf_report(samples + "\t1000\ta\t[.] f\n", is_user_mode_only,
                                {.has_region = true, .system_time = 1});
    };
    CHECK(profile("900", false).profile.at(0).note.empty());
    CHECK_HAS(profile("900", true).profile.at(0).note, "of user time only");
    CHECK_HAS(profile("100", false).profile.at(0).note, "can be off by 10 points");
    CHECK(profile("3", false).profile.empty());
    CHECK_HAS(profile("3", false).warnings.at(0), "perf took 3 samples, too few");
}

TEST_CASE("a failure of perf is blamed on the paranoid level only if that is too high") {
    const SystemRoot root;
    const auto reason = [&](const std::string& message, const std::string& level) {
        root.write("proc/sys/kernel/perf_event_paranoid", level);
        root.write("perf", "#!/bin/sh\necho '" + message + "' >&2\nexit 2\n");
        std::filesystem::permissions(root.path() / "perf", std::filesystem::perms::owner_all);
        return perf_source().why_unavailable({{"PATH", root.path()}});
    };
    CHECK(reason("perf not found for kernel 6.8", "3") ==
          "perf record exited with status 2 (perf not found for kernel 6.8); fix that, or load "
          "another perf with 'modules'");
    CHECK_HAS(reason("see perf_event_paranoid", "3"), "is 3; an admin can allow perf with `sysctl");
    CHECK_HAS(reason("see perf_event_paranoid", "2"), "a seccomp filter");
}

}  // namespace daisyflow::test
