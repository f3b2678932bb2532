#include "run/run_summaries.h"

#include "base/exception_message.h"
#include "run/run.h"
#include "store/home_directory.h"

namespace daisyflow {

std::vector<RunSummary> summarise_runs(Strings& warnings) {
    std::vector<RunSummary> summaries;
    for (const RunDirectory& directory : all_runs()) {
        try {
            auto summary = directory.read_summary();
            summaries.push_back(summary ? std::move(*summary) : Run(directory).summary());
        } catch (const std::exception& error) {
            warnings.push_back(message_of(error));
        }
    }
    return summaries;
}

}  // namespace daisyflow
