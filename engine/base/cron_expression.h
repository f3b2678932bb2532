// The five fields of a cron line, and when they next come true.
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

    // The first wall time after `after`, by the clocks of `zone`; nothing for the 30th of February.
    // A time that daylight saving skips comes when the clocks have jumped, and one that it repeats
    // comes only the first time. It sets TZ meanwhile, so no other thread may use the environment.
    [[nodiscard]] std::optional<double> next(double after, const std::string& zone) const;

    // The line as every cron reads it: ranges that go round the end, and the like, as lists.
    [[nodiscard]] const std::string& portable() const { return portable_; }

    // Past the hour.
    [[nodiscard]] std::vector<int> minutes() const;

private:
    using Set = std::bitset<64>;
    std::string portable_;
    Set minutes_;
    Set hours_;
    Set days_;
    Set months_;
    Set weekdays_;
    bool either_day_ = false;  // both kinds of day are restricted, and one of them is enough
};

// "UTC", or a name such as "Europe/Berlin" that this system knows. Throws InputError.
[[nodiscard]] std::string checked_zone(const std::string& name);

// Seconds that the zone's clocks are ahead of UTC then; an empty zone is this machine's.
[[nodiscard]] long zone_offset(double time, const std::string& zone);

}  // namespace daisyflow
