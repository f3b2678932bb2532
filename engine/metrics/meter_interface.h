// A meter is a source that is read around the timed repetitions without disturbing them.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/named_values.h"

namespace daisyflow {

// What a meter measured in one repetition.
struct Reading {
    std::string source;
    Named<double> figures;  // by metric key
    Pairs reasons;          // for the keys that it cannot give
    Pairs circumstances;
    Strings warnings;
    Pairs notes;  // by key: why a figure is not exact
};

// Appends a note to a figure's notes, unless it is already there.
inline void add_note(std::string& notes, const std::string& note) {
    if (notes.find(note) == std::string::npos) notes += (notes.empty() ? "" : "; ") + note;
}

// Removes energy and power from a reading that includes the start of a "container" or "launcher".
inline void leave_out_energy(Reading& reading, const std::string& whose) {
    std::erase_if(reading.figures, [](const auto& figure) {
        return figure.first == "energy" || figure.first == "power";
    });
    assign(reading.reasons, "energy",
           "it would include the " + whose + "'s start; mark the work with 'control: true'");
}

// A meter that does not work says so in its readings, and never throws.
class Meter {
public:
    Meter() = default;
    Meter(const Meter&) = delete;
    Meter& operator=(const Meter&) = delete;
    virtual ~Meter() = default;

    // These are called around each measured interval. A repetition has one or more.
    virtual void start() = 0;
    virtual void stop() = 0;

    // Gives one reading for all the intervals since the last call.
    [[nodiscard]] virtual Reading take() = 0;
};

using Meters = std::vector<std::unique_ptr<Meter>>;

}  // namespace daisyflow
