#include "kernels/numerics/node_analysis.h"

#include "kernels/kernel_interface.h"
#include "kernels/numerics/matrix_unit_devices.h"

namespace daisyflow::numerics {

NodeAnalysis analyse_node(std::string_view device, std::uint64_t products) {
    NodeAnalysis node;
    const auto attempt = [&](const auto& action) {
        try {
            action();
        } catch (const Unsupported& reason) {
            node.absent.emplace_back(reason.what());
        }
    };
    const auto add = [&](const Device& opened) {
        DeviceAnalysis analysis{opened.id, opened.name};
        for (const auto& [name, unit] : opened.instructions)
            analysis.analyses.push_back(analyse_unit(name, *unit, products));
        node.devices.push_back(std::move(analysis));
        for (const std::string& note : opened.notes)
            node.warnings.push_back(opened.id + ": " + note);
    };

    if (device.empty() || device == "cpu") attempt([&] { add(open_cpu()); });
    if (device.empty() || device == "cuda:all") {
        int count = 0;
        attempt([&] { count = count_cuda_devices(); });
        for (int index = 0; index < count; ++index) attempt([&] { add(open_cuda(index)); });
    } else if (device != "cpu") {
        const std::size_t colon = device.find(':');
        const int index =
            colon == std::string_view::npos ? 0 : std::stoi(std::string(device.substr(colon + 1)));
        attempt([&] { add(open_cuda(index)); });
    }
    return node;
}

}  // namespace daisyflow::numerics
