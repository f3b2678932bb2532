#include "base/cron_expression.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <ctime>

#include "base/environment_variables.h"
#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "base/units.h"

namespace daisyflow {
namespace {

constexpr std::time_t minute = 60;
constexpr std::time_t day = 24 * 60 * minute;

struct FieldKind {
    int least;
    int most;
    int period;  // the values wrap around after this; 0 for days, since months differ
    Strings names;
};

void add_item(const std::string& item, const FieldKind& kind, std::bitset<64>& set) {
    const auto value_of = [&](const std::string& word) {
        const auto named = std::ranges::find(kind.names, word);
        return static_cast<int>(named != kind.names.end()
                                    ? kind.least + (named - kind.names.begin())
                                    : parse_count(word, kind.least, kind.most));
    };
    const auto slash = item.find('/');
    const bool has_step = slash != std::string::npos;
    const int step =
        has_step ? static_cast<int>(parse_count(item.substr(slash + 1), 1, kind.most)) : 1;
    const std::string range = item.substr(0, slash);
    const Strings ends = split(range, "-");
    if (ends.empty() || ends.size() > 2 || join(ends, "-") != range)
        throw InputError("'" + item + "' is not a range");
    const int first = range == "*" ? kind.least : value_of(ends.front());
    int last = range == "*" || (ends.size() == 1 && has_step) ? kind.most : value_of(ends.back());
    // A range may wrap around, as fri-mon does.
    if (last < first && kind.period == 0 && step > 1) {
        throw InputError(fmt::format(
            "'{}' steps over the end of a month, which is not always on the same day", item));
    }
    const int period = kind.period > 0 ? kind.period : kind.most;
    if (last < first) last += period;
    for (int value = first; value <= last; value += step)
        set.set(kind.least + (value - kind.least) % period);
}

std::bitset<64> parse_field(const std::string& text, const FieldKind& kind) {
    const Strings items = split(lower_case(text), ",");
    if (items.empty()) throw InputError("'" + text + "' is not a list");
    std::bitset<64> set;
    for (const auto& item : items) add_item(item, kind, set);
    return set;
}

std::string portable_field(const std::string& text, const std::bitset<64>& set) {
    if (text == "*" || (text.starts_with("*/") && parse_number(text.substr(2)))) return text;
    Strings ranges;
    for (std::size_t first = 0; first < set.size(); ++first) {
        std::size_t last = first;
        while (set[first] && set[last + 1]) ++last;
        if (set[first])
            ranges.push_back(last == first ? std::to_string(first)
                                           : fmt::format("{}-{}", first, last));
        first = last;
    }
    return join(ranges, ",");
}

// The first moment at which the zone's clocks show this time or a later one.
std::time_t moment_of(std::time_t shown, const std::string& zone) {
    const auto offset = [&](std::time_t time) {
        return zone_offset(static_cast<double>(time), zone);
    };
    std::time_t moment = shown - std::max(offset(shown - day), offset(shown + day));
    while (moment + offset(moment) < shown) moment += minute;
    return moment;
}

}  // namespace

Cron::Cron(const std::string& line) {
    const Strings fields = split(line, " \t");
    try {
        if (fields.size() != 5) throw InputError("this has " + counted(fields.size(), "field"));
        minutes_ = parse_field(fields[0], {0, 59, 60});
        hours_ = parse_field(fields[1], {0, 23, 24});
        days_ = parse_field(fields[2], {1, 31, 0});
        months_ = parse_field(
            fields[3], {1, 12, 12, split("jan feb mar apr may jun jul aug sep oct nov dec", " ")});
        // Both 0 and 7 are Sunday.
        weekdays_ = parse_field(fields[4], {0, 7, 7, split("sun mon tue wed thu fri sat", " ")});
    } catch (const InputError& error) {
        throw InputError(fmt::format(
            "{}; a cron line is minute, hour, day, month and weekday, as in \"0 2 * * *\"",
            error.what()));
    }
    Strings spelled;
    for (const Set* set : {&minutes_, &hours_, &days_, &months_, &weekdays_})
        spelled.push_back(portable_field(fields[spelled.size()], *set));
    portable_ = join(spelled, " ");
    either_day_ = !spelled[2].starts_with('*') && !spelled[4].starts_with('*');
}

std::optional<double> Cron::next(double after, const std::string& zone) const {
    // A 29th of February on a given weekday can be forty years away.
    constexpr std::time_t horizon = 41 * 366 * day;
    const std::time_t start = static_cast<std::time_t>(after) + zone_offset(after, zone);
    for (std::time_t midnight = start / day * day; midnight < start + horizon; midnight += day) {
        std::tm date{};
        ::gmtime_r(&midnight, &date);
        const bool by_date = days_[date.tm_mday];
        const bool by_weekday = weekdays_[date.tm_wday];
        if (!months_[date.tm_mon + 1] ||
            !(either_day_ ? by_date || by_weekday : by_date && by_weekday))
            continue;
        for (std::time_t at = 0; at < day / minute; ++at) {
            const std::time_t shown = midnight + at * minute;
            if (shown <= start || !hours_[at / 60] || !minutes_[at % 60]) continue;
            if (const auto moment = static_cast<double>(moment_of(shown, zone)); moment > after)
                return moment;
        }
    }
    return std::nullopt;
}

std::vector<int> Cron::minutes() const {
    std::vector<int> minutes;
    for (int one = 0; one < 60; ++one) {
        if (minutes_[one]) minutes.push_back(one);
    }
    return minutes;
}

std::string checked_zone(const std::string& name) {
    const Path zones = variable("TZDIR").empty() ? "/usr/share/zoneinfo" : variable("TZDIR");
    std::error_code error;
    if (name == "UTC" || (name.find("..") == std::string::npos && !name.starts_with('/') &&
                          std::filesystem::is_regular_file(zones / name, error)))
        return name;
    throw InputError(fmt::format(
        "there is no time zone '{}' in {}; write one like Europe/Berlin, or install tzdata", name,
        zones.string()));
}

long zone_offset(double time, const std::string& zone) {
    if (zone == "UTC") return 0;
    const char* own = std::getenv("TZ");
    const std::optional<std::string> before =
        own != nullptr ? std::optional<std::string>(own) : std::nullopt;
    if (!zone.empty()) ::setenv("TZ", zone.c_str(), 1);
    ::tzset();
    const auto moment = static_cast<std::time_t>(time);
    std::tm shown{};
    ::localtime_r(&moment, &shown);
    before ? ::setenv("TZ", before->c_str(), 1) : ::unsetenv("TZ");
    return shown.tm_gmtoff;
}

}  // namespace daisyflow
