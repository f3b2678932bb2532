// The source `derived`: works a figure of `derive` out for each repetition.
#pragma once

#include <cstddef>
#include <vector>

#include "model/benchmark.h"
#include "model/result.h"

namespace daisyflow {

struct FormulaInputs {
    const Benchmark& benchmark;
    const Pairs& parameters;
    const Pairs& printed_units;  // of the extracted figures that have no `unit`
    std::size_t repetitions;

    // The figures that the formula names. One without samples has a reason.
    std::vector<Metric> figures;
};

// The result has samples, or else a reason.
[[nodiscard]] Metric evaluate_figure(const Extraction& wanted, const FormulaInputs& inputs);

}  // namespace daisyflow
