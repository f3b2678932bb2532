// The observer of a tracing pass, which records every launch and the times of its kernels.
#include <unordered_map>

#include "programs/cupti/injected/cupti_errors.h"
#include "programs/cupti/injected/kernel_activity_records.h"
#include "programs/cupti/injected/launch_observer.h"

namespace daisyflow::injected {
namespace {

// The records of this many take about 200 MB.
constexpr std::size_t most_kernels = 2'000'000;

template <typename... Numbers>
std::string spaced(Numbers... numbers) {
    return ((' ' + std::to_string(numbers)) + ...);
}

class Tracer : public LaunchObserver {
public:
    Tracer(bool waits_for_each, RecordFile& records)
        : waits_for_each_(waits_for_each), records_(&records) {
        receive_kernel_runs([this](const KernelRun& run) { record(run); });
        record_kernel_runs(true);
    }

    void before(const LaunchCall& launch) override {
        if (kernels_ > most_kernels) {
            record_kernel_runs(false);
            throw PermanentError(too_many);
        }
        if (!launch.in_region) note_outside(launch.correlation);
        last_was_outside_ = !launch.in_region;
    }

    void after(const LaunchCall& launch, bool succeeded) override {
        if (!launch.in_region || !succeeded) return;
        if (!std::exchange(has_launched_, true)) records_->write("launching\n");
        records_->add(
            "launch" + spaced(launch.correlation) + (launch.is_graph ? " graph" : " kernel") +
            spaced(launch.id.first, launch.id.second, launch.during_capture ? 1 : 0) + '\n');
        if (!waits_for_each_ || launch.during_capture) return;
        check(cuCtxSynchronize(), "finish a kernel");
        if (!flush_kernel_runs())
            throw PermanentError("CUPTI dropped some of its records of kernels");
        records_->write();
    }

    void context_may_end() override {
        static_cast<void>(flush_kernel_runs());  // finish() reports any loss
    }

    bool finish() override {
        const bool is_whole = flush_kernel_runs();
        if (kernels_ > most_kernels) throw PermanentError(too_many);
        return is_whole;
    }

private:
    static constexpr const char* too_many =
        "a process runs over 2,000,000 kernels, which is too many to trace; run fewer "
        "iterations, or mark a shorter region with 'control: true'";

    // Correlation ids increase, although threads may get here out of order. The launches outside
    // the region therefore form a few intervals.
    void note_outside(std::uint32_t correlation) {
        if (is_outside(correlation)) return;
        const std::lock_guard lock(mutex_);
        if (last_was_outside_ && correlation > outside_.rbegin()->second) {
            outside_.rbegin()->second = correlation;
        } else {
            outside_.emplace(correlation, correlation);
        }
    }

    bool is_outside(std::uint32_t correlation) {
        const std::lock_guard lock(mutex_);
        const auto next = outside_.upper_bound(correlation);
        return next != outside_.begin() && correlation <= std::prev(next)->second;
    }

    void record(const KernelRun& run) {
        if (is_outside(run.correlation) || ++kernels_ > most_kernels) return;
        const auto [name, is_new] = names_.try_emplace(run.symbol, names_.size());
        if (is_new) records_->add("name " + name->first + '\n');
        records_->add("kernel" +
                      spaced(run.correlation, run.gpu, name->second, run.threads, run.start,
                             run.end, run.stream, run.node, run.is_clustered ? 1 : 0) +
                      '\n');
    }

    bool waits_for_each_;
    RecordFile* records_;
    bool has_launched_ = false;
    bool last_was_outside_ = false;
    std::atomic<std::size_t> kernels_ = 0;
    std::unordered_map<std::string, std::size_t> names_;

    std::mutex mutex_;
    std::map<std::uint32_t, std::uint32_t> outside_;  // first to last
};

}  // namespace

std::unique_ptr<LaunchObserver> make_tracer(bool waits_for_each, RecordFile& records) {
    return std::make_unique<Tracer>(waits_for_each, records);
}

}  // namespace daisyflow::injected
