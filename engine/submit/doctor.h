// Asks this machine, or a node of each of some partitions, what works there.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "metrics/source_diagnosis.h"

namespace daisyflow {

struct DoctorReport {
    std::string partitions_file;
    std::string home;
    std::string home_trouble;
    bool has_slurm = false;
    std::string slurm_trouble;
    std::vector<NodeDiagnosis> nodes;

    // A source that is missing is no fault: runs still work.
    [[nodiscard]] bool has_fault() const;
};

// With partitions it waits for a job on each, in a run that it then removes. Throws InputError or
// SystemError.
[[nodiscard]] DoctorReport make_doctor_report(
    const Strings& partitions, const std::function<void(const std::string&)>& notice);

}  // namespace daisyflow
