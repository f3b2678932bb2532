#include "base/cron_expression.h"

#include <ctime>

#include "base/error.h"
#include "base/text.h"
#include "base/time.h"
#include "tests/support/scratch.h"

namespace daisyflow {
namespace {

// The next few times after `start`, all in UTC.
std::string times_of(const std::string& line, const char* start, int count,
                     const std::string& zone = "UTC") {
    std::tm parts{};
    ::strptime(start, "%Y-%m-%d %H:%M", &parts);
    std::optional<double> time = ::timegm(&parts);
    Strings times;
    while (count-- > 0 && (time = Cron(line).next(*time, zone)))
        times.push_back(format_utc(*time, "%m-%d %H:%M"));
    return join(times, ", ");
}

}  // namespace

TEST_CASE("a cron line gives its next times") {
    CHECK(times_of("0 2 * * *", "2026-12-31 02:00", 2) == "01-01 02:00, 01-02 02:00");
    CHECK(times_of("*/20 9-10 * * mon-fri", "2026-12-25 10:30", 3) ==
          "12-25 10:40, 12-28 09:00, 12-28 09:20");
    CHECK(times_of("5/30 0 * JAN 7", "2026-12-25 00:00", 3) ==
          "01-03 00:05, 01-03 00:35, 01-10 00:05");
    CHECK(times_of("0 0 1 * sat", "2026-12-25 00:00", 3) ==
          "12-26 00:00, 01-01 00:00, 01-02 00:00");
    CHECK(times_of("0 0 * * sat-mon", "2026-12-25 00:00", 4) ==
          "12-26 00:00, 12-27 00:00, 12-28 00:00, 01-02 00:00");
    CHECK(times_of("0 0 29 2 *", "2026-12-25 00:00", 1) == "02-29 00:00");
    CHECK(times_of("0 0 30 2 *", "2026-12-25 00:00", 1).empty());
    CHECK(Cron("5/20 */2 * jan fri-mon").portable() == "5,25,45 */2 * 1 0-1,5-6");
    for (const char* bad : {"0 2 * *", "60 2 * * *", "0 2 0 * *", "*/0 * * * *", "0 2 * * someday"})
        CHECK_THROWS_AS(Cron{bad}, InputError);
}

TEST_CASE("a stepped range wraps around the end of a week, a day or a year") {
    CHECK(Cron("0 2 * * fri-mon/2").portable() == "0 2 * * 0,5");
    CHECK(Cron("0 2 * * sat-wed/2").portable() == "0 2 * * 1,3,6");
    CHECK(Cron("0 2 * * 7-4/2").portable() == "0 2 * * 0,2,4");
    CHECK(Cron("0 2 * * 1-7/3").portable() == "0 2 * * 0-1,4");
    CHECK(Cron("50-10/10 22-3/2 30-2 nov-mar/2 0-7").portable() ==
          "0,10,50 0,2,22 1-2,30-31 1,3,11 0-6");
    for (const char* bad :
         {"0 2 28-3/2 * *", "0 2- * * *", "0 -2 * * *", "0 1--2 * * *", "0 *-2 * * *", "0 , * * *"})
        CHECK_THROWS_AS(Cron{bad}, InputError);
}

TEST_CASE("daylight saving neither skips a due time nor repeats one") {
    if (test::skip_unless(path_exists("/usr/share/zoneinfo/Europe/Berlin"), "tzdata")) return;
    CHECK(times_of("30 2 * * *", "2027-03-26 12:00", 3, "Europe/Berlin") ==
          "03-27 01:30, 03-28 01:00, 03-29 00:30");
    CHECK(times_of("30 2 * * *", "2027-10-29 12:00", 3, "Europe/Berlin") ==
          "10-30 00:30, 10-31 00:30, 11-01 01:30");
    CHECK_THROWS_AS(static_cast<void>(checked_zone("Europe/Berlni")), InputError);
}

}  // namespace daisyflow
