#include "metrics/cuda/launch_sampling.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <queue>

namespace daisyflow {
namespace {

// Thread counts matter more than durations, so splitting by them may take this much longer.
constexpr double shapes_allowance = 3;

// Launches of equal duration are still worth telling apart, after all others.
constexpr double least_unevenness = 0.01;

using Measure = double TracedLaunch::*;

double mean_of(const Stratum& stratum, Measure measure) {
    return (measure == &TracedLaunch::threads ? stratum.threads : stratum.seconds) /
           static_cast<double>(stratum.launches.size());
}

void add_launch(Stratum& stratum, const Trace& trace, std::size_t launch) {
    stratum.launches.push_back(launch);
    stratum.threads += trace.launches[launch].threads;
    stratum.seconds += trace.launches[launch].seconds;
}

// The longest first.
std::vector<Stratum> sort_into_kinds(const Trace& trace) {
    using Signature = std::vector<std::pair<std::size_t, std::uint64_t>>;
    std::map<Signature, Stratum> kinds;
    Signature signature;
    for (std::size_t i = 0; i < trace.launches.size(); ++i) {
        const TracedLaunch& launch = trace.launches[i];
        signature.clear();
        for (const TracedKernel& kernel : trace.kernels_of(launch))
            signature.emplace_back(kernel.symbol, launch.is_graph ? kernel.threads : 0);
        std::ranges::sort(signature);
        add_launch(kinds[signature], trace, i);
    }
    std::vector<Stratum> strata;
    for (auto& [key, stratum] : kinds) {
        stratum.kind = strata.size();
        strata.push_back(std::move(stratum));
    }
    std::ranges::stable_sort(strata, std::greater(), &Stratum::seconds);
    return strata;
}

class LaunchSampler {
public:
    LaunchSampler(const Trace& trace, const SamplingBudget& budget)
        : trace_(&trace), budget_(budget) {}

    std::vector<Stratum> run() {
        std::vector<Stratum> left_out;
        for (Stratum& kind : sort_into_kinds(*trace_)) {
            const bool fits = spent_ + cost_of(kind) <= budget_.most;
            if (fits) spent_ += cost_of(kind);
            (fits ? strata_ : left_out).push_back(std::move(kind));
        }
        for (std::size_t i = 0; i < strata_.size(); ++i) consider(i);
        while (!candidates_.empty()) {
            const auto [is_mixed, unevenness, index] = candidates_.top();
            candidates_.pop();
            split_if_affordable(index, is_mixed);
        }
        choose();
        strata_.insert(strata_.end(), left_out.begin(), left_out.end());
        return std::move(strata_);
    }

private:
    [[nodiscard]] const TracedLaunch& at(std::size_t launch) const {
        return trace_->launches[launch];
    }

    [[nodiscard]] double cost_of(const Stratum& stratum) const {
        return budget_.per_launch +
               budget_.per_kernel * static_cast<double>(at(stratum.launches[0]).kernels) +
               budget_.slowdown * mean_of(stratum, &TracedLaunch::seconds);
    }

    [[nodiscard]] bool has_mixed_shapes(const Stratum& stratum) const {
        return std::ranges::any_of(stratum.launches, [&](std::size_t launch) {
            return at(launch).threads != at(stratum.launches[0]).threads;
        });
    }

    void consider(std::size_t index) {
        const Stratum& stratum = strata_[index];
        if (stratum.launches.size() == 1) return;
        const double mean = mean_of(stratum, &TracedLaunch::seconds);
        double unevenness = least_unevenness * stratum.seconds;
        for (const std::size_t launch : stratum.launches)
            unevenness += std::abs(at(launch).seconds - mean);
        candidates_.emplace(has_mixed_shapes(stratum), unevenness, index);
    }

    // Splits at the mean, which separates outliers at once. Equal launches are split in halves.
    [[nodiscard]] std::pair<Stratum, Stratum> halves_of(const Stratum& whole,
                                                        Measure measure) const {
        const double mean = mean_of(whole, measure);
        const auto is_high = [&](std::size_t launch) { return at(launch).*measure > mean; };
        const bool are_alike = std::ranges::all_of(whole.launches, is_high) ||
                               std::ranges::none_of(whole.launches, is_high);
        std::pair halves{Stratum{whole.kind}, Stratum{whole.kind}};
        for (std::size_t i = 0; i < whole.launches.size(); ++i) {
            const std::size_t launch = whole.launches[i];
            const bool is_second = are_alike ? 2 * i >= whole.launches.size() : is_high(launch);
            add_launch(is_second ? halves.second : halves.first, *trace_, launch);
        }
        return halves;
    }

    void split_if_affordable(std::size_t index, bool is_mixed) {
        auto [low, high] =
            halves_of(strata_[index], is_mixed ? &TracedLaunch::threads : &TracedLaunch::seconds);
        const double extra = cost_of(low) + cost_of(high) - cost_of(strata_[index]);
        if (spent_ + extra > budget_.most ||
            refined_ + extra > budget_.enough * (is_mixed ? shapes_allowance : 1))
            return;
        spent_ += extra;
        refined_ += extra;
        strata_[index] = std::move(low);
        strata_.push_back(std::move(high));
        consider(index);
        consider(strata_.size() - 1);
    }

    // Chooses the launch nearest to the mean, which is exact if work is linear in the duration. The
    // timer is coarse, so ties go to the launch nearest the middle of the program.
    void choose() {
        std::map<std::size_t, Stratum*> longest_of_kind;
        for (Stratum& stratum : strata_) {
            const std::size_t middle = stratum.launches[stratum.launches.size() / 2];
            const auto distance = [&](std::size_t launch) {
                return std::tuple(
                    !at(launch).is_countable,
                    std::abs(at(launch).threads - mean_of(stratum, &TracedLaunch::threads)),
                    std::abs(at(launch).seconds - mean_of(stratum, &TracedLaunch::seconds)),
                    std::max(launch, middle) - std::min(launch, middle));
            };
            const std::size_t nearest = std::ranges::min(stratum.launches, {}, distance);
            if (!at(nearest).is_countable) continue;
            stratum.chosen = nearest;
            Stratum*& leader = longest_of_kind[stratum.kind];
            if (leader == nullptr || stratum.seconds > leader->seconds) leader = &stratum;
        }
        for (const auto& [kind, stratum] : longest_of_kind) stratum->is_essential = true;
    }

    const Trace* trace_;
    SamplingBudget budget_;
    double spent_ = 0;
    double refined_ = 0;
    std::vector<Stratum> strata_;
    std::priority_queue<std::tuple<bool, double, std::size_t>> candidates_;
};

}  // namespace

std::vector<Stratum> choose_samples(const Trace& trace, const SamplingBudget& budget) {
    return LaunchSampler(trace, budget).run();
}

}  // namespace daisyflow
