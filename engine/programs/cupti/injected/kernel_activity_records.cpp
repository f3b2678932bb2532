#include "programs/cupti/injected/kernel_activity_records.h"

#include <cupti_activity.h>

#include <atomic>
#include <cstdlib>
#include <mutex>

#include "programs/cupti/injected/cupti_errors.h"

namespace daisyflow::injected {
namespace {

constexpr std::size_t buffer_bytes = 1U << 20U;

struct Receiver {
    std::function<void(const KernelRun&)> sink;
    std::mutex mutex;
    std::atomic<bool> has_dropped = false;
};

// Never freed: CUPTI calls back while the process exits.
Receiver* receiver = nullptr;

void CUPTIAPI lend_buffer(std::uint8_t** buffer, std::size_t* size, std::size_t* most_records) {
    *buffer = static_cast<std::uint8_t*>(std::malloc(buffer_bytes));
    *size = *buffer == nullptr ? 0 : buffer_bytes;
    *most_records = 0;
}

void deliver(std::uint8_t* buffer, std::size_t filled) {
    const std::lock_guard lock(receiver->mutex);
    for (CUpti_Activity* record = nullptr;
         cuptiActivityGetNextRecord(buffer, filled, &record) == CUPTI_SUCCESS;) {
        if (record->kind != CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) continue;
        // Later versions of the record only add to its end.
        const auto* kernel = reinterpret_cast<const CUpti_ActivityKernel9*>(record);
        const std::int64_t blocks = std::int64_t{kernel->gridX} * kernel->gridY * kernel->gridZ;
        receiver->sink(
            {.correlation = kernel->correlationId,
             .gpu = kernel->deviceId,
             .symbol = kernel->name == nullptr || *kernel->name == 0 ? "?" : kernel->name,
             .threads = static_cast<std::uint64_t>(blocks) * kernel->blockX * kernel->blockY *
                        kernel->blockZ,
             .start = kernel->start,
             .end = kernel->end,
             .stream = kernel->streamId,
             .node = kernel->graphNodeId,
             .is_clustered = kernel->clusterX > 0});
    }
}

void CUPTIAPI take_buffer(CUcontext context, std::uint32_t stream, std::uint8_t* buffer,
                          std::size_t /*size*/, std::size_t filled) {
    std::size_t dropped = 0;
    cuptiActivityGetNumDroppedRecords(context, stream, &dropped);
    if (dropped > 0) receiver->has_dropped = true;
    try {
        deliver(buffer, filled);
    } catch (const std::exception&) {
        receiver->has_dropped = true;
    }
    std::free(buffer);
}

}  // namespace

void receive_kernel_runs(std::function<void(const KernelRun&)> sink) {
    receiver = new Receiver{std::move(sink)};
    check(cuptiActivityRegisterCallbacks(lend_buffer, take_buffer), "trace kernels");
}

void record_kernel_runs(bool on) {
    const auto change = on ? cuptiActivityEnable : cuptiActivityDisable;
    check(change(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL), "trace kernels");
}

bool flush_kernel_runs() {
    check(cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED), "hand over its trace");
    return !receiver->has_dropped;
}

}  // namespace daisyflow::injected
