// Inner products recorded on some GPU, one a line:
//
//     a1 .. ak  b1 .. bk  c  d
//
// Each is a binary32 number as 8 hex digits (for fp64, a binary64 number as 16), and the GPU
// computed d = a·b + c. Blank lines and what follows a # are ignored.
#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/numerics/matrix_unit_interface.h"

namespace daisyflow::numerics {

struct Recording {
    Shape shape;
    std::vector<Observation> observations;  // never empty
    std::vector<std::size_t> lines;         // of each, from 1
};

// The message names the cause and the remedy; the place is in bytes of the text.
class BadRecording : public std::runtime_error {
public:
    BadRecording(const std::string& message, std::size_t at, std::size_t bytes)
        : std::runtime_error(message), offset(at), length(bytes) {}

    std::size_t offset;
    std::size_t length;
};

// Lines end in "\n". Throws BadRecording.
[[nodiscard]] Recording read_recording(std::string_view text, const Format& input);

}  // namespace daisyflow::numerics
