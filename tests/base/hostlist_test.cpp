#include "base/hostlist.h"

#include <fmt/core.h>

#include <random>

#include "base/error.h"
#include "base/text.h"
#include "tests/support/scratch.h"

namespace daisyflow {
namespace {

TEST_CASE("hostlists are read as Slurm writes them") {
    const auto names = [](const char* text) { return join(parse_hostlist(text), " "); };
    CHECK(names("z[08-11,3],a,z3") == "z08 z09 z10 z11 z3 a");
    CHECK(names("r[1-2]n[9-10]-ib b") == "r1n9-ib r1n10-ib r2n9-ib r2n10-ib b");
    CHECK(names("") == "");
    for (const char* bad : {"z[", "z]", "z[]", "z[3-1]", "z[a]", "z[1-]", "z[[1]]", "z[1-9999999]",
                            "z[1-2000][1-2000]", "z[99999999999999999999]"})
        CHECK_THROWS_AS(names(bad), InputError);
}

TEST_CASE("a formatted hostlist is short, and expands to exactly its nodes") {
    CHECK(format_hostlist({"z10", "z9", "z8", "a", "z12", "b1"}) == "a,b1,z[8-10,12]");
    CHECK(format_hostlist({"z09", "z10", "z01", "z1"}) == "z[1,01,09-10]");
    std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp): to be repeatable
    const Strings stems{"n", "n0x", "gpu-", ""};
    for (int round = 0; round < 300; ++round) {
        Strings names{"n"};
        for (int i = 0; i < 30; ++i)
            names.push_back(
                fmt::format("{}{:0{}}", stems[random() % 4], 95 + random() % 10, random() % 5));
        Strings again = parse_hostlist(format_hostlist(names));
        std::ranges::sort(again);
        std::ranges::sort(names);
        names.erase(std::unique(names.begin(), names.end()), names.end());
        CHECK(again == names);
    }
}

}  // namespace
}  // namespace daisyflow
