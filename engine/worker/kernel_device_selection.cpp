#include "worker/kernel_device_selection.h"

#include <algorithm>

#include "base/text.h"
#include "hardware/devices/device_list.h"
#include "model/kernel_catalogue.h"
#include "process/signals.h"

namespace daisyflow {
namespace {

ApiDevices listing_of(const std::string& api, const Environment& environment,
                      Execution& execution) {
    constexpr double longest_timeout = 60;
    ApiDevices listing =
        list_devices(api, &environment, std::min(longest_timeout, execution.time_left() / 3));
    if (stop_requested()) throw Interrupted();
    return listing;
}

// A node may have a driver's libraries from a shared OS image, but no card for that driver.
bool has_card_for(const std::string& api, const DeviceList& device_list) {
    return std::ranges::any_of(device_list.devices, [&](const NodeDevice& one) {
        return one.on_bus && one.on_bus->kind == "gpu" &&
               one.on_bus->name.starts_with("NVIDIA") == (api == "cuda");
    });
}

ChosenDevices every_gpu(const Environment& environment, Execution& execution, Strings& reasons) {
    const Named<ApiDevices> listings{{"cuda", listing_of("cuda", environment, execution)},
                                     {"opencl", listing_of("opencl", environment, execution)}};
    const DeviceList device_list = device_list_of(listings, {});
    ChosenDevices chosen;
    for (const NodeDevice& device : device_list.devices) {
        if (device.description.kind == "gpu" && !device.on_bus && device.same_as.empty())
            chosen.ids.push_back(device.description.id);
    }
    for (const auto& [api, listing] : listings) {
        if (listing.is_fault && has_card_for(api, device_list)) {
            chosen.faulty.push_back(
                {.name = api, .status = Status::failed, .reason = listing.why_none});
        } else if (listing.is_fault) {
            execution.warn(listing.why_none);
        }
        if (has_card_for(api, device_list) && !listing.why_none.empty())
            reasons.push_back(listing.why_none);
    }
    return chosen;
}

}  // namespace

ChosenDevices choose_devices(const std::string& word, const Environment& environment,
                             Execution& execution) {
    const std::string api = api_of(word);
    ChosenDevices chosen;
    Strings reasons;
    if (api == "gpu" || api == "all") {
        chosen = every_gpu(environment, execution, reasons);
        if (word == "gpu" && chosen.ids.size() > 1) chosen.ids.resize(1);
        if (word == "all") chosen.ids.insert(chosen.ids.begin(), "cpu");
        if (reasons.empty()) reasons = {"the node has no GPU that CUDA or OpenCL shows"};
    } else if (word.ends_with(":all")) {
        const ApiDevices listing = listing_of(api, environment, execution);
        if (listing.is_fault) throw CaseStopped(Status::failed, listing.why_none);
        for (const gpu::Description& device : listing.devices) chosen.ids.push_back(device.id);
        reasons = {listing.why_none};
    } else {
        chosen.ids = {word};
    }
    if (chosen.ids.empty() && chosen.faulty.empty())
        throw CaseStopped(Status::skipped, join(reasons, ", and "));
    return chosen;
}

}  // namespace daisyflow
