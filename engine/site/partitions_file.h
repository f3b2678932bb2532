// partitions.yaml: what a site says about its partitions, beyond what Slurm knows.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/files.h"
#include "model/benchmark.h"
#include "model/expected_hardware.h"
#include "model/processor_specification.h"
#include "yaml/diagnostics.h"
#include "yaml/parser.h"

namespace daisyflow {

struct Partition {
    std::string name;
    bool planned = false;
    ExpectedHardware outfit;
    Strings metrics;  // empty: not stated
    std::string installation;
    double max_task_time = 0;
    int max_jobs = 0;
    SourceChoice sources;
};

struct Site {
    std::string file;  // empty where none was found
    std::string cluster;
    std::string keeper_partition;
    Strings inherit_env;
    std::vector<Partition> partitions;
    Specifications specifications;
    SourceChoice sources;  // for every partition, and for local runs

    [[nodiscard]] const Partition* find(const std::string& name) const;
};

inline constexpr const char* partitions_file_name = "partitions.yaml";

// The site's, else the one that comes with daisyflow, which is all that a tarball has.
[[nodiscard]] Path installed_partitions_file();

// DAISYFLOW_PARTITIONS, else the nearest file in or above `folder`, else the user's, else the
// installed one; empty if there is none.
[[nodiscard]] Path find_partitions_file(const Path& folder);

[[nodiscard]] Site read_site(const Yaml& root, Diagnostics& diagnostics);

}  // namespace daisyflow
