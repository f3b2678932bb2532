#include "programs/kernel_runner/burn_in_loop.h"

#include <fmt/core.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/time.h"
#include "stats/sample_statistics.h"

namespace daisyflow {
namespace {

constexpr int most_windows = 100;

void await_the_others() {
    char byte = 0;
    if (::send(STDIN_FILENO, &byte, 1, MSG_NOSIGNAL) != 1 ||
        TEMP_FAILURE_RETRY(::read(STDIN_FILENO, &byte, 1)) != 1)
        throw SystemError("the burn-in was cancelled");
}

bool is_cancelled() {
    pollfd input{.fd = STDIN_FILENO, .events = POLLIN};
    return ::poll(&input, 1, 0) > 0;
}

// A median over the windows would hide a short period of heat or high power, so these figures are
// taken over the whole time.
class Totals {
public:
    // Takes them out of the reading.
    void take_from(Reading& reading, double seconds) {
        for (const auto& [key, value] : reading.figures) {
            if (key == "temperature") hottest_ = std::fmax(hottest_, value);
            if (key != "throttled" && key != "overheated" && key != "power") continue;
            const Mean mean = lookup(means_, key) != nullptr ? *lookup(means_, key) : Mean();
            assign(means_, key, {mean.sum + value * seconds, mean.seconds + seconds});
            source_ = reading.source;
        }
        std::erase_if(reading.figures, [this](const auto& figure) {
            return figure.first == "temperature" || lookup(means_, figure.first) != nullptr;
        });
    }

    [[nodiscard]] Reading reading() const {
        Reading whole{source_};
        if (!std::isnan(hottest_)) whole.figures.emplace_back("temperature", hottest_);
        for (const auto& [key, mean] : means_)
            whole.figures.emplace_back(key, mean.sum / mean.seconds);
        return whole;
    }

private:
    struct Mean {
        double sum = 0;
        double seconds = 0;
    };
    std::string source_ = "nvml";
    double hottest_ = NAN;
    Named<Mean> means_;
};

// Converts a window's energy to power. It drops the warnings, because a loaded GPU is expected to
// reach its power limit.
Reading as_power(Reading reading, double seconds) {
    const double* energy = lookup(reading.figures, "energy");
    if (energy != nullptr) assign(reading.figures, "power", *energy / seconds);
    std::erase_if(reading.figures, [](const auto& figure) { return figure.first == "energy"; });
    reading.warnings.clear();
    return reading;
}

class LoadLoop {
public:
    LoadLoop(const BurnInLoads& loads, const Meters& meters, KernelReport& report)
        : loads_(loads), meters_(meters), report_(report) {}

    void run_window(double until, const std::function<void()>& after_each_round) {
        const double start = steady_time();
        std::vector<double> seconds(loads_.size());
        std::vector<double> clocks;
        double turns = 0;
        Region unobserved;
        for (const auto& meter : meters_) meter->start();
        do {
            for (std::size_t i = 0; i < loads_.size(); ++i)
                seconds[i] += loads_[i].second->repeat(unobserved);
            const Figures observed = loads_.front().second->observed();
            if (const double* clock = lookup(observed, "frequency")) clocks.push_back(*clock);
            ++turns;
            after_each_round();
        } while (steady_time() < until);
        for (const auto& meter : meters_) meter->stop();
        const double length = steady_time() - start;

        Reading rates{"analytic"};
        for (std::size_t i = 0; i < loads_.size(); ++i) {
            const auto& [rate, kernel] = loads_[i];
            const Named<double> work = work_by_key(kernel->work());
            if (const double* amount = lookup(work, base_metrics_of(rate).front()))
                rates.figures.emplace_back(rate, turns * *amount / seconds[i]);
        }
        leading_rates_.push_back(rates.figures.at(0).second);
        report_.readings.push_back(std::move(rates));
        if (!clocks.empty()) report_.readings.push_back({"clock", {{"frequency", median(clocks)}}});
        for (const auto& meter : meters_) {
            report_.readings.push_back(as_power(meter->take(), length));
            totals_.take_from(report_.readings.back(), length);
        }
    }

    void conclude() {
        report_.readings.push_back(totals_.reading());
        if (const auto sag = sag_of(leading_rates_)) {
            report_.readings.push_back({"analytic", {{"sag", *sag}}});
        } else {
            report_.reasons.emplace_back(
                "sag", "the burn-in was too short to have a start and an end; raise 'duration'");
        }
    }

private:
    const BurnInLoads& loads_;
    const Meters& meters_;
    KernelReport& report_;
    std::vector<double> leading_rates_;
    Totals totals_;
};

}  // namespace

std::optional<double> sag_of(const std::vector<double>& rates) {
    constexpr std::ptrdiff_t least = 5;
    const auto count = std::max(least, std::ssize(rates) / 10);
    if (std::ssize(rates) < 2 * count) return std::nullopt;
    const double start = median({rates.begin(), rates.begin() + count});
    const double end = median({rates.end() - count, rates.end()});
    return std::max(0.0, 1 - end / start);
}

void run_burn_in(const BurnInLoads& loads, const KernelRequest& request, const Meters& meters,
                 KernelReport& report, const std::function<void()>& after_each_round) {
    const bool is_together = request.count("together") > 0;
    if (is_together) await_the_others();
    const double start = steady_time();
    const double window = request.number("duration") / most_windows;
    const auto windows_begun = [&] {
        return static_cast<int>(
            std::fmin(std::ceil((steady_time() - start) / window), most_windows + 1));
    };
    LoadLoop load_loop(loads, meters, report);
    try {
        // The windows that a slow turn has overrun are left out.
        for (int next = 1; next <= most_windows; next = std::max(next + 1, windows_begun())) {
            load_loop.run_window(start + next * window, [&] {
                if (is_together && is_cancelled()) throw SystemError("the burn-in was cancelled");
                if (after_each_round) after_each_round();
            });
        }
    } catch (const WrongResult& wrong) {
        report.failed = fmt::format("{}, after {}", wrong.what(),
                                    format_duration(std::round(steady_time() - start)));
        report.computed_wrongly = true;
    }
    report.seconds = {steady_time() - start};
    load_loop.conclude();
}

}  // namespace daisyflow
