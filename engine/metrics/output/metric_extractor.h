// The source `output`: figures that the program itself prints.
#pragma once

#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "base/regex_and_glob.h"
#include "base/units.h"
#include "metrics/output/terminal_text_cleanup.h"
#include "model/benchmark.h"

namespace daisyflow {

// The output does not hold what the workflow says it must. This fails the case.
class BadOutput : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

class Extractor {
public:
    explicit Extractor(const Extraction& extraction);

    [[nodiscard]] const Extraction& extraction() const { return *extraction_; }

    // The figure in its base unit, from the texts in their order. If the workflow gives no unit, it
    // is in the one that was printed. `place` names the texts in messages. Throws BadOutput.
    [[nodiscard]] Quantity read(const std::vector<const PrintedText*>& texts,
                                const std::string& place) const;

private:
    const Extraction* extraction_;
    std::optional<Pattern> pattern_;
};

}  // namespace daisyflow
