#include "base/error.h"
#include "cli/commands.h"
#include "cli/console_output.h"
#include "cli/views/metric_kernel_peak_lists.h"

namespace daisyflow::cli {

int kernels(const Options& options) {
    print(list_kernels(options.json));
    return exit_ok;
}

}  // namespace daisyflow::cli
