// The table of report formats, from which `report --format` takes its choices and its help.
#pragma once

#include <string>

#include "base/file_streaming.h"
#include "model/run_report.h"

namespace daisyflow {

struct ReportFormat {
    void (*write)(const Report&, const Sink&);
    bool draws_history = false;  // the caller must call load_history first
};

// Throws InputError for an unknown name.
[[nodiscard]] ReportFormat find_format(const std::string& name);

// "text, json, ... or csv".
[[nodiscard]] std::string format_names();

}  // namespace daisyflow
