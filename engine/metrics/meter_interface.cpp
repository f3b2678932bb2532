#include "metrics/meter_interface.h"

#include <fmt/core.h>

namespace daisyflow {

void add_note(std::string& notes, const std::string& note) {
    if (notes.find(note) == std::string::npos) notes += (notes.empty() ? "" : "; ") + note;
}

void leave_out_energy(Reading& reading, const std::string& whose) {
    std::erase_if(reading.figures, [](const auto& figure) {
        return figure.first == "energy" || figure.first == "power";
    });
    assign(
        reading.reasons, "energy",
        fmt::format("it would include the {}'s start; mark the work with 'control: true'", whose));
}

}  // namespace daisyflow
