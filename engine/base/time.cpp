#include "base/time.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <ctime>
#include <optional>

#include "base/error.h"
#include "base/text.h"
#include "base/units.h"

namespace daisyflow {
namespace {

constexpr double minute_seconds = 60;
constexpr double hour_seconds = 60 * minute_seconds;
constexpr double day_seconds = 24 * hour_seconds;

// Parses minutes:seconds, hours:minutes:seconds, or days-hours[:minutes[:seconds]].
std::optional<double> slurm_duration(std::string_view text) {
    if (text.find_first_not_of("0123456789:-") != std::string_view::npos) return std::nullopt;
    std::string separators(text);
    std::erase_if(separators, [](char letter) { return letter != ':' && letter != '-'; });
    const Named<std::vector<double>> forms{{":", {minute_seconds, 1}},
                                           {"::", {hour_seconds, minute_seconds, 1}},
                                           {"-", {day_seconds, hour_seconds}},
                                           {"-:", {day_seconds, hour_seconds, minute_seconds}},
                                           {"-::", {day_seconds, hour_seconds, minute_seconds, 1}}};
    const auto* scales = lookup(forms, separators);
    const Strings fields = split(text, ":-");
    if (scales == nullptr || fields.size() != scales->size()) return std::nullopt;
    double seconds = 0;
    for (std::size_t i = 0; i < fields.size(); ++i) {
        seconds += parse_number(fields[i]).value_or(INFINITY) * (*scales)[i];
    }
    return seconds;
}

std::optional<double> scale_of(std::string_view unit) {
    const std::vector<std::pair<Strings, double>> units{
        {{"ms"}, 1e-3},
        {{"s", "sec", "secs", "second", "seconds"}, 1},
        {{"m", "min", "mins", "minute", "minutes"}, minute_seconds},
        {{"h", "hr", "hrs", "hour", "hours"}, hour_seconds},
        {{"d", "day", "days"}, day_seconds}};
    for (const auto& [names, scale] : units) {
        if (contains(names, unit)) return scale;
    }
    return std::nullopt;
}

std::optional<double> suffixed_duration(std::string_view text) {
    constexpr std::string_view digits = "0123456789.";
    double seconds = 0;
    while (!text.empty()) {
        const auto unit_start = std::min(text.find_first_not_of(digits), text.size());
        const auto unit_end = std::min(text.find_first_of(digits, unit_start), text.size());
        const auto number = parse_number(text.substr(0, unit_start));
        const auto scale = scale_of(trim(text.substr(unit_start, unit_end - unit_start)));
        if (!number || !scale) return std::nullopt;
        seconds += *number * *scale;
        text.remove_prefix(unit_end);
    }
    return seconds;
}

template <typename Clock>
double seconds_on() {
    return std::chrono::duration<double>(Clock::now().time_since_epoch()).count();
}

}  // namespace

double wall_time() {
    return seconds_on<std::chrono::system_clock>();
}

double steady_time() {
    return seconds_on<std::chrono::steady_clock>();
}

double parse_duration(std::string_view text) {
    const std::string lowered = lower_case(trim(text));
    std::optional<double> seconds = parse_number(lowered);
    if (seconds) *seconds *= minute_seconds;
    if (!seconds) seconds = slurm_duration(lowered);
    if (!seconds) seconds = suffixed_duration(lowered);
    if (!seconds || *seconds <= 0 || *seconds > 365 * day_seconds) {
        throw InputError(fmt::format(
            "'{}' is not a time above zero and within a year; write minutes (20), or 90s, 2h, "
            "1:30:00",
            text));
    }
    return *seconds;
}

std::string format_duration(double seconds) {
    if (seconds < minute_seconds - 0.5) return fmt::format("{:.2g} s", seconds);
    const auto whole = std::llround(seconds);
    Strings parts;
    if (whole >= 3600) parts.push_back(fmt::format("{} h", whole / 3600));
    if (whole % 3600 >= 60) parts.push_back(fmt::format("{} min", whole % 3600 / 60));
    if (whole < 3600 && whole % 60 > 0) parts.push_back(fmt::format("{} s", whole % 60));
    return join(parts, " ");
}

std::string format_utc(double time, const char* pattern) {
    const auto whole = static_cast<std::time_t>(time);
    std::tm fields{};
    gmtime_r(&whole, &fields);
    std::array<char, 64> text{};
    return {text.data(), std::strftime(text.data(), text.size(), pattern, &fields)};
}

}  // namespace daisyflow
