// The device code of a StreamLaunch, always in double precision.
#include "kernels/gpu/cuda/kernel_launchers.h"
#include "kernels/gpu/cuda/mismatch_reporting.cuh"
#include "kernels/gpu/test_data_pattern.h"

namespace daisyflow::gpu::cuda {
namespace {

constexpr unsigned block_size = 256;

__device__ std::size_t thread_number() {
    return std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
}

template <typename Value>
__device__ Value combined(StreamOp op, Value b, Value c) {
    if (op == StreamOp::copy) return b;
    if (op == StreamOp::scale) return StreamLaunch::scalar * b;
    return op == StreamOp::add ? b + c : b + StreamLaunch::scalar * c;
}

__global__ void stream_fill(double* a, double* b, double* c) {
    const std::size_t i = thread_number();
    a[i] = 0;
    c[i] = pattern(2 * i + 1);
    b[i] = pattern(2 * i);
}

__device__ double2 combined(StreamOp op, double2 b, double2 c) {
    return {combined(op, b.x, c.x), combined(op, b.y, c.y)};
}

template <StreamOp op, typename Item>
__global__ void stream_sweep(Item* __restrict__ a, const Item* __restrict__ b,
                             const Item* __restrict__ c) {
    const std::size_t i = thread_number();
    const Item first = b[i];
    a[i] = combined(op, first, op == StreamOp::add || op == StreamOp::triad ? c[i] : first);
}

__global__ void stream_check(StreamOp op, double* a, Mismatches* mismatches) {
    const std::size_t i = thread_number();
    if (a[i] != combined(op, pattern(2 * i), pattern(2 * i + 1))) report_mismatch(mismatches, i);
    a[i] = 0;
}

template <StreamOp op, typename Item>
void sweep(const StreamLaunch& launch) {
    stream_sweep<op><<<launch.bytes / sizeof(Item) / launch.group_size, launch.group_size>>>(
        static_cast<Item*>(launch.a), static_cast<const Item*>(launch.b),
        static_cast<const Item*>(launch.c));
}

template <StreamOp op>
void sweep(const StreamLaunch& launch) {
    launch.item_bytes == sizeof(double) ? sweep<op, double>(launch) : sweep<op, double2>(launch);
}

}  // namespace

void launch_stream(const StreamLaunch& launch, StreamLaunch::Phase phase) {
    const std::size_t blocks = launch.bytes / sizeof(double) / block_size;
    auto* const a = static_cast<double*>(launch.a);
    if (phase == StreamLaunch::Phase::fill) {
        stream_fill<<<blocks, block_size>>>(a, static_cast<double*>(launch.b),
                                            static_cast<double*>(launch.c));
        return;
    }
    if (phase == StreamLaunch::Phase::check) {
        stream_check<<<blocks, block_size>>>(launch.op, a,
                                             static_cast<Mismatches*>(launch.mismatches));
        return;
    }
    switch (launch.op) {
        case StreamOp::copy:
            return sweep<StreamOp::copy>(launch);
        case StreamOp::scale:
            return sweep<StreamOp::scale>(launch);
        case StreamOp::add:
            return sweep<StreamOp::add>(launch);
        case StreamOp::triad:
            return sweep<StreamOp::triad>(launch);
    }
}

}  // namespace daisyflow::gpu::cuda
