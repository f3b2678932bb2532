// A source that is read around the timed repetitions themselves, and does not disturb them.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/named_values.h"

namespace daisyflow {

// Of one repetition.
struct Reading {
    std::string source;
    Named<double> figures;  // by metric key
    Pairs reasons;          // for the keys that it cannot give
    Pairs circumstances;
    Strings warnings;
    Pairs notes;  // by key: how a figure falls short of exact
};

// A figure has one text for all its notes.
void add_note(std::string& notes, const std::string& note);

// For a reading between whose start and stop a "container" or a "launcher" started and ended.
void leave_out_energy(Reading& reading, const std::string& whose);

// A meter that does not work says so in its readings, and never throws.
class Meter {
public:
    Meter() = default;
    Meter(const Meter&) = delete;
    Meter& operator=(const Meter&) = delete;
    virtual ~Meter() = default;

    // Around each stretch that is measured; a repetition has one or more.
    virtual void start() = 0;
    virtual void stop() = 0;

    // All stretches since the last call, together.
    [[nodiscard]] virtual Reading take() = 0;
};

using Meters = std::vector<std::unique_ptr<Meter>>;

}  // namespace daisyflow
