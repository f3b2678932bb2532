// `daisyflow metrics` lists the metric keys and their sources.
#include "base/error.h"
#include "cli/commands.h"
#include "cli/console_output.h"
#include "cli/views/metric_kernel_peak_lists.h"

namespace daisyflow::cli {

int metrics(const OutputOptions& options) {
    print(list_metrics(options.json));
    return exit_ok;
}

}  // namespace daisyflow::cli
