// Parses the five fields of a cron line and computes when it is next due.
#pragma once

#include <bitset>
#include <optional>
#include <string>
#include <vector>

namespace daisyflow {

class Cron {
public:
    // Throws InputError.
    explicit Cron(const std::string& line);

    // Returns the first due time after `after` in the time zone `zone`, or nothing for a date such
    // as 30 February. A time that daylight saving skips is due right after the jump, and a repeated
    // time is due only once. This sets TZ temporarily, so no other thread may use the environment.
    [[nodiscard]] std::optional<double> next(double after, const std::string& zone) const;

    // Returns the line in a form that every cron accepts: wrap-around ranges become lists.
    [[nodiscard]] const std::string& portable() const { return portable_; }

    // Returns the minutes past the hour at which the line is due.
    [[nodiscard]] std::vector<int> minutes() const;

private:
    using Set = std::bitset<64>;
    std::string portable_;
    Set minutes_;
    Set hours_;
    Set days_;
    Set months_;
    Set weekdays_;
    bool either_day_ = false;  // day of month and weekday are both set, so either may match
};

// Accepts "UTC" or a zone that this system knows, such as "Europe/Berlin". Throws InputError.
[[nodiscard]] std::string checked_zone(const std::string& name);

// Returns the zone's offset from UTC in seconds at `time`. An empty zone means this machine's.
[[nodiscard]] long zone_offset(double time, const std::string& zone);

}  // namespace daisyflow
