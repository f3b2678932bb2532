// A row is the keys of a figure, the output, and what is read or a part of the message.
#pragma once

#include <fmt/core.h>

#include <array>

#include "metrics/output/metric_extractor.h"
#include "tests/support/workflows.h"

namespace daisyflow::test {

using Rows = std::vector<std::array<std::string, 3>>;

inline std::string read_figure(const std::string& keys, const std::string& output) try {
    const auto expanded = expand_benchmark("command: x, extract: {f: {" + keys + "}}");
    const PrintedText text(output);
    const Quantity figure =
        Extractor(expanded.plan.benchmarks.at(0).extract.at(0)).read({&text}, "the output");
    return fmt::format("{:.10g}{}{}", figure.value, figure.unit.empty() ? "" : " ", figure.unit);
} catch (const BadOutput& error) {
    return error.what();
}

inline void check_read(const Rows& rows) {
    for (const auto& row : rows) {
        CAPTURE(row[0]);
        CAPTURE(row[1]);
        CHECK(read_figure(row[0], row[1]) == row[2]);
    }
}

inline void check_refused(const Rows& rows) {
    for (const auto& row : rows) {
        CAPTURE(row[0]);
        CAPTURE(row[1]);
        CHECK_HAS(read_figure(row[0], row[1]), "extract 'f': ");
        CHECK_HAS(read_figure(row[0], row[1]), row[2]);
    }
}

}  // namespace daisyflow::test
