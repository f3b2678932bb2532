// `daisyflow kernels` lists the native kernels and their options.
#include "base/error.h"
#include "cli/commands.h"
#include "cli/console_output.h"
#include "cli/views/metric_kernel_peak_lists.h"

namespace daisyflow::cli {

int kernels(const OutputOptions& options) {
    print(list_kernels(options.json));
    return exit_ok;
}

}  // namespace daisyflow::cli
