// What every native kernel offers: a fixed amount of known work, timed and checked.
#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>

namespace daisyflow {

// Of one repetition. It follows from the options and the hardware, never from the clock, so that
// runtimes compare between runs. What is absent does not apply.
struct KnownWork {
    std::optional<double> flop_dp;
    std::optional<double> flop_sp;
    std::optional<double> memory_volume;
    std::optional<double> loads;
    std::optional<double> load_volume;
    std::string why_no_memory_volume;
    std::uint64_t working_set = 0;
};

// The kernel computed something else than it must.
class WrongResult : public std::runtime_error {
public:
    explicit WrongResult(const std::string& what)
        : std::runtime_error("self-check failed: " + what) {}
};

class Kernel {
public:
    Kernel() = default;
    Kernel(const Kernel&) = delete;
    Kernel& operator=(const Kernel&) = delete;
    virtual ~Kernel() = default;

    [[nodiscard]] virtual KnownWork work() const = 0;

    // One repetition: the seconds of the measured loop alone. Throws WrongResult.
    [[nodiscard]] virtual double repeat() = 0;
};

}  // namespace daisyflow
