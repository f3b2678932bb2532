#include "hardware/devices/cuda_opencl_query.h"

#include <fmt/core.h>

#include "base/installation_paths.h"
#include "base/json.h"
#include "base/text.h"
#include "process/run_process.h"

namespace daisyflow {

namespace gpu {
DAISYFLOW_JSON(Description, id, kind, name, vendor, driver, pci, chip, compute_units, clock,
               memory_bandwidth, memory, largest_buffer, cache, vector_bytes, largest_group,
               shares_host_memory, has_fp64, has_fp16)
}
DAISYFLOW_JSON(ApiDevices, devices, why_none, is_fault)

ApiDevices list_devices(const std::string& api, const Environment* environment, double seconds) {
    const auto fault = [&](const std::string& what) {
        return ApiDevices{.why_none = fmt::format("daisyflow-{} {}", api, what), .is_fault = true};
    };
    try {
        const CapturedProcess ran =
            capture({{helper_program(api), "devices"}, environment}, seconds);
        if (ran.outcome.end == Outcome::End::timed_out)
            return fault(
                fmt::format("got no answer from the driver in {:g} s; see dmesg", seconds));
        if (!ran.outcome.succeeded()) {
            const std::string errors = last_lines(ran.errors);
            return fault(ran.outcome.describe() + (errors.empty() ? "" : ": " + errors));
        }
        return nlohmann::json::parse(ran.output).get<ApiDevices>();
    } catch (const CannotStart& error) {
        return fault(fmt::format("cannot start ({}); is the installation whole?", error.what()));
    } catch (const nlohmann::json::exception&) {
        return fault("gave no list; is the installation whole?");
    }
}

std::string encode_device_listing(const ApiDevices& listing) {
    return json_line(nlohmann::json(listing));
}

}  // namespace daisyflow
