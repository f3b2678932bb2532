#include <fcntl.h>
#include <unistd.h>

#include <csignal>

#include "process/run_process.h"
#include "tests/support/scratch.h"

namespace daisyflow::test {

TEST_CASE("a child starts in its folder and its own group, with three descriptors") {
    const Scratch scratch;
    const Descriptor inherited(::fcntl(STDERR_FILENO, F_DUPFD, 700));
    const CapturedProcess ran = capture(
        {{"sh", "-c", "pwd -P; ls /proc/$$/fd; set -- $(cat /proc/$$/stat); echo $(($1-$5))"},
         nullptr,
         scratch.path()},
        10);
    CHECK(ran.output == std::filesystem::canonical(scratch.path()).string() + "\n0\n1\n2\n0\n");
}

TEST_CASE("a child does not inherit an ignored signal") {
    const auto before = std::signal(SIGUSR2, SIG_IGN);
    const CapturedProcess ran = capture({{"sh", "-c", "kill -USR2 $$"}}, 10);
    (void)std::signal(SIGUSR2, before);
    CHECK(ran.outcome.died_of(SIGUSR2));
}

TEST_CASE("a child that cannot start says why") {
    const Scratch scratch;
    CHECK_THROWS_WITH_AS((void)capture({{"true"}, nullptr, scratch.path() / "absent"}, 10),
                         "cannot start true: No such file or directory", CannotStart);
    scratch.write("text", "no program\n");
    std::filesystem::permissions(scratch.path() / "text", std::filesystem::perms::owner_all);
    CHECK_THROWS_WITH_AS((void)capture({{"./text"}, nullptr, scratch.path()}, 10),
                         "cannot start ./text: Exec format error", CannotStart);
}

}  // namespace daisyflow::test
