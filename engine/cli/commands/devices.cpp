// `daisyflow devices` lists this node's processors and accelerators.
#include "cli/views/device_list.h"

#include "base/error.h"
#include "cli/commands.h"
#include "cli/console_output.h"
#include "cli/device_measurement.h"
#include "site/processor_specifications.h"
#include "workflow/file_loading.h"

namespace daisyflow::cli {

int devices(const DevicesOptions& options) {
    const LoadedSite loaded = load_site(".");
    print_message(loaded.errors);
    if (!loaded.errors.empty()) return exit_bad_input;
    DeviceList device_list = find_node_devices(with_shipped(loaded.site.specifications));
    if (options.measure) {
        measure_devices(device_list, [](const NodeDevice& device) {
            print_message("Measuring " + device.description.id);
        });
    }
    print(options.json ? json_devices(device_list) : text_devices(device_list));
    return device_list.has_fault ? exit_failed : exit_ok;
}

}  // namespace daisyflow::cli
