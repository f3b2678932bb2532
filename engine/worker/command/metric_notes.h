// The notes that say, beside a command's figure, what it leaves out or rests on.
#pragma once

#include <string>
#include <vector>

#include "metrics/metric_collector.h"

namespace daisyflow {

class MetricNotes {
public:
    // For a figure that the program did not print, and for what is derived from it.
    void add(const std::string& key, const std::string& note);

    // For every figure that has a value. An empty note is none.
    void add_to_all(const std::string& note);

    // Writes these into the collection's `metrics`, together with those that follow from the
    // samples: there were few, or a figure has only some, or a rate has its count from a pass.
    void write(const MetricCollector& collector, std::vector<Metric>& metrics) const;

private:
    Pairs by_key_;
    Strings for_all_;
};

}  // namespace daisyflow
