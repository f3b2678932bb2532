// What every native kernel offers: a fixed amount of known work, timed and checked.
#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace daisyflow {

// Values by metric key, in base units.
using Figures = std::vector<std::pair<std::string, double>>;

// The work of one repetition. It depends on the options and the hardware, never on elapsed time, so
// that runtimes can be compared between runs. An absent value does not apply to the kernel.
struct KnownWork {
    std::optional<double> flop_dp;
    std::optional<double> flop_sp;
    std::optional<double> memory_volume;
    std::optional<double> loads;
    std::optional<double> load_volume;
    Figures other;
    std::string why_no_memory_volume;
    std::uint64_t working_set = 0;
};

// The kernel's result failed its self-check.
class WrongResult : public std::runtime_error {
public:
    explicit WrongResult(const std::string& what)
        : std::runtime_error("self-check failed: " + what) {}
};

// This node or device lacks what the kernel needs, which is no fault: the case is skipped.
class Unsupported : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

// A kernel marks its known work with this, so that counters and meters leave out the set-up and the
// self-check. A repetition may enter it several times. A GPU is idle at both calls.
class Region {
public:
    Region() = default;
    Region(const Region&) = delete;
    Region& operator=(const Region&) = delete;
    virtual ~Region() = default;

    virtual void enter() {}
    virtual void leave() {}
};

class Kernel {
public:
    Kernel() = default;
    Kernel(const Kernel&) = delete;
    Kernel& operator=(const Kernel&) = delete;
    virtual ~Kernel() = default;

    [[nodiscard]] virtual KnownWork work() const = 0;

    // One repetition: the seconds of the measured loop alone. Throws WrongResult.
    [[nodiscard]] virtual double repeat(Region& region) = 0;

    // What the last repetition measured beside its time, such as the clock that it ran at.
    [[nodiscard]] virtual Figures observed() const { return {}; }

    // If the kernel tries several launch shapes, this names the fastest, which it uses.
    [[nodiscard]] virtual std::string launch_shape() const { return {}; }
};

}  // namespace daisyflow
