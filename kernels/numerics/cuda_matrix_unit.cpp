// Presents the tensor-core instructions of an NVIDIA GPU as units that can be probed.
#include <fmt/core.h>

#include "kernels/gpu/cuda/driver_check.h"
#include "kernels/kernel_interface.h"
#include "kernels/numerics/cuda/tensor_cores.h"
#include "kernels/numerics/matrix_unit_devices.h"

namespace daisyflow::numerics {

#ifdef DAISYFLOW_HAS_CUDA

namespace {

void append(cuda::Bytes& bytes, const Format& format, double value) {
    const std::uint64_t bits = format.encode(value);
    for (std::size_t i = 0; i < format.bytes(); ++i)
        bytes.push_back(static_cast<unsigned char>(bits >> 8 * i));
}

class TensorCoreUnit : public Unit {
public:
    TensorCoreUnit(cuda::Gpu gpu, const cuda::TensorInstruction& instruction)
        : Unit(instruction.shape), gpu_(std::move(gpu)), instruction_(instruction) {}

    std::vector<double> compute(const std::vector<Operands>& batch) override {
        const Format& output = *shape().output;
        cuda::Bytes a;
        cuda::Bytes b;
        cuda::Bytes c;
        for (const Operands& operands : batch) {
            for (const double value : operands.a) append(a, *shape().input, value);
            for (const double value : operands.b) append(b, *shape().input, value);
            append(c, output, operands.c);
        }
        cuda::launch(gpu_, instruction_, a, b, c);
        std::vector<double> results;
        for (std::size_t at = 0; at < c.size(); at += output.bytes()) {
            std::uint64_t bits = 0;
            for (std::size_t i = 0; i < output.bytes(); ++i)
                bits |= std::uint64_t{c[at + i]} << 8 * i;
            results.push_back(output.decode(bits));
        }
        return results;
    }

private:
    cuda::Gpu gpu_;
    cuda::TensorInstruction instruction_;
};

}  // namespace

int count_cuda_devices() {
    return gpu::cuda::count_devices();
}

Device open_cuda(int index) {
    if (const int count = count_cuda_devices(); index >= count)
        throw Unsupported(
            fmt::format("there is no cuda:{}; the last is cuda:{}", index, count - 1));
    const cuda::Gpu gpu = cuda::describe_gpu(index);
    Device device{fmt::format("cuda:{}", index), gpu.name};
    const std::string remedy = fmt::format(
        "build with CUDA 12.8 or later, and {} in CMAKE_CUDA_ARCHITECTURES", gpu.capability);
    for (const auto& family :
         {cuda::wmma_instructions(), cuda::mma_instructions(), cuda::wgmma_instructions()}) {
        for (const cuda::TensorInstruction& one : family) {
            if (gpu.capability < one.since || gpu.capability > one.until) continue;
            if (cuda::is_built(gpu, one)) {
                device.instructions.push_back(
                    {one.name, std::make_unique<TensorCoreUnit>(gpu, one)});
            } else {
                device.notes.push_back(fmt::format("{} from {} to {} was not probed; {}", one.name,
                                                   one.shape.input->name, one.shape.output->name,
                                                   remedy));
            }
        }
    }
    if (!device.instructions.empty()) return device;
    if (!device.notes.empty())
        throw Unsupported(fmt::format("this build has no code for the {}; {}", gpu.name, remedy));
    throw Unsupported(fmt::format(
        "the {} is older than compute capability 8.0; fit a recording of it instead", gpu.name));
}

#else

int count_cuda_devices() {
    throw Unsupported("this build has no CUDA; install the toolkit and build again");
}

Device open_cuda(int /*index*/) {
    throw Unsupported("this build has no CUDA; install the toolkit and build again");
}

#endif

}  // namespace daisyflow::numerics
