// What a reader must know of a figure, and the footnotes that put it beside the number.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "model/result.h"

namespace daisyflow {

// Modelled, or scaled up from a sample of a GPU's launches.
[[nodiscard]] bool is_estimated(const Metric& metric);

// "24.86 GB/s", and "~24.86 GB/s" for an estimate. It needs a value.
[[nodiscard]] std::string value_text(const Metric& metric);

// "±1.2%", or nothing if the samples do not differ.
[[nodiscard]] std::string spread_text(const Metric& metric);

// Its note, and that it has only one or two samples. Empty if it has no value.
[[nodiscard]] Strings notes_on(const Metric& metric);

// Those of one table. Each distinct note has one number.
class Footnotes {
public:
    // "[1][3]", to stand beside a number; empty if every note is. `key` is the number's column.
    [[nodiscard]] std::string marks(const std::string& key, const Strings& notes);
    [[nodiscard]] std::string marks(const Metric& metric) {
        return marks(metric.key, notes_on(metric));
    }

    // "[1] runtime, flops: it is from one sample". Of very many, a last line says where the rest
    // are.
    [[nodiscard]] Strings lines() const;

private:
    std::map<std::string, std::size_t> numbers_;
    Named<Strings> notes_;  // each with its keys
};

}  // namespace daisyflow
