#include "base/units.h"

#include "base/error.h"
#include "base/time.h"
#include "tests/support/scratch.h"

namespace daisyflow {

TEST_CASE("sizes tell decimal from binary prefixes in any letter case") {
    CHECK(parse_bytes("1GB") == 1'000'000'000);
    CHECK(parse_bytes("1 gb") == 1'000'000'000);
    CHECK(parse_bytes("1GiB") == 1U << 30U);
    CHECK(parse_bytes("1.5KIB") == 1536);
    CHECK(parse_bytes("32KB") == 32'000);
    CHECK(parse_bytes("1e6") == 1'000'000);
    for (const char* bad :
         {"1G", "1Gb", "1Gib", "0", "-1MB", "1,5GB", "1.000.000", "GB", "1 s", "nan"}) {
        CAPTURE(bad);
        CHECK_THROWS_AS(static_cast<void>(parse_bytes(bad)), InputError);
    }
}

TEST_CASE("quantities come out in base units") {
    CHECK(parse_quantity("20 GB/s").value == 2e10);
    CHECK(parse_quantity("20 gb/S").unit == "B/s");
    CHECK(parse_quantity("2 gflops").unit == "FLOP/s");
    CHECK(parse_quantity("2 GFLOP/s").value == 2e9);
    CHECK(parse_quantity("100 Gbit/s").value == 12.5e9);
    CHECK(parse_quantity("5 MS").value == 5e-3);
    CHECK(parse_quantity("5 µs").value == doctest::Approx(5e-6).scale(0));
    CHECK(parse_quantity("3 mW").value == 3e-3);
    CHECK(parse_quantity("3 MW").value == 3e6);
    CHECK(parse_quantity("40 ns/day").unit == "ns/day");
    CHECK_THROWS_WITH(static_cast<void>(parse_quantity("3 mw")),
                      "'mw' could be milli or mega; write mW or MW");
    CHECK_THROWS_WITH(static_cast<void>(parse_quantity("3 Gb/s")),
                      "'Gb/s' could be bits or bytes; write GB/s or Gbit/s");
}

TEST_CASE("counts are decimal") {
    CHECK(parse_count("010", 0, 100) == 10);
    for (const char* bad : {"0x10", "1.5", "101", "-1", "", "ten"}) {
        CAPTURE(bad);
        CHECK_THROWS_AS(static_cast<void>(parse_count(bad, 0, 100)), InputError);
    }
}

TEST_CASE("durations mean what they mean to Slurm") {
    const Named<double> known{{"20", 1200},    {"0.5", 30},        {"90s", 90},
                              {"2H", 7200},    {"1h 30min", 5400}, {"1:30:00", 5400},
                              {"1:30", 90},    {"2-12", 216'000},  {"1-0:30", 88'200},
                              {"250ms", 0.25}, {"0-0:0:5", 5}};
    for (const auto& entry : known) {
        CAPTURE(entry.first);
        CHECK(parse_duration(entry.first) == entry.second);
    }
    for (const char* bad : {"0", "-5", "soon", "1::2", "1:2:3:4", "1h30", "", "1e9"}) {
        CAPTURE(bad);
        CHECK_THROWS_AS(static_cast<void>(parse_duration(bad)), InputError);
    }
}

TEST_CASE("figures are printed with the prefix that suits") {
    CHECK(format_quantity(24.861e9, "B/s") == "24.86 GB/s");
    CHECK(format_quantity(999.99e6, "FLOP/s") == "1 GFLOP/s");
    CHECK(format_quantity(0.00041, "s") == "410 µs");
    CHECK(format_quantity(12345.6, "s") == "12346 s");
    CHECK(format_quantity(0, "B") == "0 B");
    CHECK(format_quantity(1.0 / 12, "FLOP/B") == "0.08333 FLOP/B");
    CHECK(format_quantity(1.5e-12, "") == "1.5e-12");
    CHECK(format_duration(5400) == "1 h 30 min");
    CHECK(format_duration(45) == "45 s");
}

}  // namespace daisyflow
