// Reads one entry of `expect`.
#pragma once

#include <vector>

#include "model/benchmark.h"
#include "yaml/typed_fields.h"

namespace daisyflow {

// A metric key, or an extracted figure.
struct Figure {
    std::string key;
    std::string unit;
    Better better;
};

// Both add the partitions that the entry names to `partition_keys`.
void read_bounds(const Field& field, const Figure& figure, Benchmark& benchmark,
                 std::vector<Located>& partition_keys);
void read_expected_features(const Field& field, Benchmark& benchmark,
                            std::vector<Located>& partition_keys);

}  // namespace daisyflow
