#include "programs/cupti/injected/driver_call_classification.h"

#include <cupti.h>

#include <array>
#include <utility>

namespace daisyflow::injected {
namespace {

template <typename Shape>
std::uint64_t threads_of(const Shape& shape) {
    return std::uint64_t{shape.gridDimX} * shape.gridDimY * shape.gridDimZ * shape.blockDimX *
           shape.blockDimY * shape.blockDimZ;
}

// 0 for the calls from before CUDA 4, which set the shape beforehand.
std::uint64_t threads_of_call(const CUpti_CallbackData& call) {
    std::string_view name = call.functionName;
    name = name.substr(0, name.find('_'));
    const void* arguments = call.functionParams;
    if (name == "cuLaunchKernel")
        return threads_of(*static_cast<const cuLaunchKernel_params*>(arguments));
    if (name == "cuLaunchCooperativeKernel")
        return threads_of(*static_cast<const cuLaunchCooperativeKernel_params*>(arguments));
    if (name != "cuLaunchKernelEx") return 0;
    const auto* shape = static_cast<const cuLaunchKernelEx_params*>(arguments)->config;
    return shape == nullptr ? 0 : threads_of(*shape);
}

}  // namespace

DriverCall classify_call(std::string_view name) {
    // The first that fits.
    constexpr std::array<std::pair<std::string_view, DriverCall>, 13> prefixes{
        {{"cuLaunchHostFunc", DriverCall::other},
         {"cuLaunch", DriverCall::launch},
         {"cuGraphLaunch", DriverCall::graph_launch},
         {"cuGraphInstantiate", DriverCall::instantiation},
         {"cuGraphExecDestroy", DriverCall::graph_end},
         {"cuStreamBeginCapture", DriverCall::capture_start},
         {"cuStreamEndCapture", DriverCall::capture_end},
         {"cuCtxDestroy", DriverCall::context_end},
         {"cuDevicePrimaryCtxReset", DriverCall::context_end},
         {"cuDevicePrimaryCtxRelease", DriverCall::context_end},
         {"cuMemcpy", DriverCall::memory},
         {"cuMemset", DriverCall::memory},
         {"cuMemFree", DriverCall::memory}}};
    for (const auto& [prefix, call] : prefixes) {
        if (name.starts_with(prefix)) return call;
    }
    return DriverCall::other;
}

std::uint64_t key_of_launch(const CUpti_CallbackData& call) {
    const std::string_view symbol = call.symbolName == nullptr ? "" : call.symbolName;
    constexpr std::uint64_t odd_multiplier = 0x9e3779b97f4a7c15;
    return std::hash<std::string_view>{}(symbol) + (threads_of_call(call) * odd_multiplier >> 16U);
}

}  // namespace daisyflow::injected
