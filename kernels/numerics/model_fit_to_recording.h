// The model of a unit that cannot be asked, from a recording of what it once answered.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "kernels/numerics/matrix_unit_analysis.h"
#include "kernels/numerics/recording_reader.h"

namespace daisyflow::numerics {

struct Fit {
    Model model;  // the plainest that gives every line, or else the closest found
    ModelCheck model_check;

    // By parameter, the values that it has in the models that give every line: more than one where
    // the lines do not decide it, though of other orders only one. Empty if no model fits.
    std::map<std::string, std::vector<std::string>> values;

    // No line has more non-zero products than the model's width, and every greater width fits too.
    bool width_is_lower_bound = false;
};

[[nodiscard]] Fit fit(const Recording& recording);

}  // namespace daisyflow::numerics
