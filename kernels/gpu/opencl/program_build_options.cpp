#include "kernels/gpu/opencl/program_build_options.h"

#include <fmt/core.h>

#include <array>

namespace daisyflow::gpu::opencl {

// CMake makes these from the .cl files.
extern const char* const arithmetic_source;
extern const char* const stream_source;

namespace {

std::string type_options(const DiscoveredDevice& device, const char* scalar, Precision precision,
                         std::size_t vector_bytes) {
    const std::size_t lanes = vector_bytes / bytes_of(precision);
    return fmt::format(
        "-DSCALAR={0} -DVECTOR={0}{1}{2}{3}{4}{5}", scalar, lanes > 1 ? std::to_string(lanes) : "",
        precision == Precision::dp ? " -DFP64" : "", precision == Precision::half ? " -DFP16" : "",
        device.takes_ptx ? " -DPTX" : "", device.description.is_cpu() ? " -DCPU" : "");
}

const char* type_of(Precision precision) {
    constexpr std::array names{"double", "float", "half"};
    return names.at(static_cast<std::size_t>(precision));
}

}  // namespace

Program program_for(const DiscoveredDevice& device, const ArithmeticLaunch& launch) {
    constexpr std::array names{"add", "fma", "transcendental", "mul32", "mul24"};
    const bool is_integer =
        launch.instruction == Instruction::mul32 || launch.instruction == Instruction::mul24;
    // A GPU pays an issue slot for each instruction of the loop; a CPU pays for long code.
    const unsigned unrolled =
        device.description.is_cpu() ? 1 : ArithmeticLaunch::steps_per_round / 2 - 1;
    return {arithmetic_source,
            fmt::format("{} -DOP_{} -DWORDS={} -DCHAINS={} -DSTEPS={} -DUNROLLED_PAIRS={} "
                        "-DSEED_ROWS={} -cl-denorms-are-zero -w",
                        type_options(device, is_integer ? "uint" : type_of(launch.precision),
                                     launch.precision, launch.vector_bytes),
                        names.at(static_cast<std::size_t>(launch.instruction)),
                        launch.vector_bytes / 4, launch.chains, ArithmeticLaunch::steps_per_round,
                        unrolled, ArithmeticLaunch::seed_rows)};
}

Program program_for(const DiscoveredDevice& device, const StreamLaunch& launch) {
    constexpr std::array names{"copy", "scale", "add", "triad"};
    return {stream_source,
            fmt::format("{} -DOP_{} -DFACTOR={} -w",
                        type_options(device, type_of(launch.precision), launch.precision,
                                     launch.item_bytes),
                        names.at(static_cast<std::size_t>(launch.op)), StreamLaunch::scalar)};
}

}  // namespace daisyflow::gpu::opencl
