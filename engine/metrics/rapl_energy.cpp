// The source `rapl`: the energy counters of the CPU packages and their memory, under
// /sys/class/powercap. They cover the whole node, not one program.
#include <fmt/core.h>

#include <condition_variable>
#include <mutex>
#include <thread>

#include "base/time.h"
#include "base/units.h"
#include "hardware/cpu_identity.h"
#include "metrics/source.h"

namespace daisyflow {
namespace {

constexpr const char* powercap = "sys/class/powercap";

// The counters move about once a millisecond.
constexpr double least_seconds = 0.05;

struct Zone {
    Path folder;
    double range = 0;  // microjoules, after which the counter starts over
    bool is_memory = false;
    double last = 0;

    [[nodiscard]] std::optional<double> read() const {
        return parse_number(system_value(folder / "energy_uj"));
    }
};

// The zones for cores, graphics, the platform and intel-rapl-mmio would count energy twice. Intel's
// dies have their own counters, but Linux 6.10 shows an AMD package's one counter for each die.
std::vector<Zone> find_zones() {
    const bool is_amd = this_cpu().core.starts_with("AuthenticAMD");
    std::vector<Zone> zones;
    for (const auto& name : list_directory(system_root() / powercap)) {
        const Path folder = Path(powercap) / name;
        const std::string kind = system_value(folder / "name");
        if (is_amd && kind.find("-die-") != std::string::npos && !kind.ends_with("-die-0"))
            continue;
        if (name.starts_with("intel-rapl:") && (kind.starts_with("package") || kind == "dram"))
            zones.push_back({folder,
                             parse_number(system_value(folder / "max_energy_range_uj")).value_or(0),
                             kind == "dram"});
    }
    return zones;
}

std::string why_no_rapl() {
    const auto zones = find_zones();
    if (zones.empty()) {
        return "this node has no RAPL counters; on a physical x86 node, load the module "
               "intel_rapl_msr";
    }
    for (const Zone& zone : zones) {
        if (zone.read() && zone.range > 0) continue;
        return fmt::format("/{}/energy_uj cannot be read; an admin can allow it with chmod a+r",
                           zone.folder.string());
    }
    return "";
}

class RaplMeter : public Meter {
public:
    explicit RaplMeter(double interval) : zones_(find_zones()), error_(why_no_rapl()) {
        if (!error_.empty()) return;
        watcher_ = std::jthread([this, interval](const std::stop_token& stop) {
            std::unique_lock lock(mutex_);
            while (!stop.stop_requested()) {
                wake_.wait_for(lock, stop, std::chrono::duration<double>(interval),
                               [] { return false; });
                if (is_running_) microjoules_ += advance();
            }
        });
    }

    void start() override {
        const std::lock_guard lock(mutex_);
        static_cast<void>(advance());
        is_running_ = true;
        seconds_ -= steady_time();
        ++intervals_;
    }

    void stop() override {
        const std::lock_guard lock(mutex_);
        seconds_ += steady_time();
        is_running_ = false;
        microjoules_ += advance();
    }

    Reading take() override {
        const std::lock_guard lock(mutex_);
        const double joules = std::exchange(microjoules_, 0) / 1e6;
        const double each = std::exchange(seconds_, 0) / std::max(1, std::exchange(intervals_, 0));
        std::string reason = error_;
        if (reason.empty() && each < least_seconds)
            reason = "the counters cannot resolve less than 50 ms; give the program more work";
        if (reason.empty() && joules == 0)
            reason = "the counters stand still, as in a virtual machine; use a physical node";
        if (!reason.empty()) return {.source = "rapl", .reasons = {{"energy", reason}}};
        const char* note = std::ranges::any_of(zones_, &Zone::is_memory)
                               ? "of all the node's CPU packages and their memory"
                               : "of all the node's CPU packages, without their memory, for which "
                                 "this CPU has no counter";
        return {.source = "rapl", .figures = {{"energy", joules}}, .notes = {{"energy", note}}};
    }

private:
    double advance() {
        double used = 0;
        for (Zone& zone : zones_) {
            const auto now = zone.read();
            if (!now && error_.empty())
                error_ = "a counter could no longer be read; run the case again";
            if (!now) continue;
            used += *now - zone.last + (*now < zone.last ? zone.range : 0);
            zone.last = *now;
        }
        return used;
    }

    std::vector<Zone> zones_;
    std::string error_;
    bool is_running_ = false;
    double microjoules_ = 0;
    double seconds_ = 0;
    int intervals_ = 0;
    std::mutex mutex_;
    std::condition_variable_any wake_;
    std::jthread watcher_;
};

}  // namespace

// A counter wraps around within minutes, so the meter also reads it every `interval` seconds.
Source rapl_source(double interval) {
    return {.names = {"rapl"},
            .why_unavailable = [](const Environment&) { return why_no_rapl(); },
            .make_meter =
                [interval](const MeterRequest&) { return std::make_unique<RaplMeter>(interval); }};
}

}  // namespace daisyflow
