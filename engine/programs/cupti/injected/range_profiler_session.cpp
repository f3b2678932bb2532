#include "programs/cupti/injected/range_profiler_session.h"

#include "programs/cupti/injected/cupti_errors.h"

namespace daisyflow::injected {

void RangeProfilerSession::Release::operator()(CUpti_RangeProfiler_Object* profiler) const {
    CUpti_RangeProfiler_Disable_Params disable{
        .structSize = CUpti_RangeProfiler_Disable_Params_STRUCT_SIZE,
        .pRangeProfilerObject = profiler};
    cuptiRangeProfilerDisable(&disable);
}

RangeProfilerSession::RangeProfilerSession(CUcontext context, const CounterSet& counters)
    : context_(context), counters_(&counters) {
    CUpti_RangeProfiler_Enable_Params enable{
        .structSize = CUpti_RangeProfiler_Enable_Params_STRUCT_SIZE, .ctx = context};
    check(cuptiRangeProfilerEnable(&enable), "take the counters");
    profiler_.reset(enable.pRangeProfilerObject);
}

void RangeProfilerSession::make_room(std::size_t most_ranges) {
    std::vector<const char*> names = counters_->present();
    CUpti_RangeProfiler_GetCounterDataSize_Params size{
        .structSize = CUpti_RangeProfiler_GetCounterDataSize_Params_STRUCT_SIZE,
        .pRangeProfilerObject = profiler_.get(),
        .pMetricNames = names.data(),
        .numMetrics = names.size(),
        .maxNumOfRanges = most_ranges,
        .maxNumRangeTreeNodes = static_cast<std::uint32_t>(most_ranges)};
    check(cuptiRangeProfilerGetCounterDataSize(&size), "size the counters' data");
    data_.resize(size.counterDataSize);
    clear_data();

    CUpti_RangeProfiler_SetConfig_Params configure{
        .structSize = CUpti_RangeProfiler_SetConfig_Params_STRUCT_SIZE,
        .pRangeProfilerObject = profiler_.get(),
        .configSize = counters_->configuration().size(),
        .pConfig = counters_->configuration().data(),
        .counterDataImageSize = data_.size(),
        .pCounterDataImage = data_.data(),
        .range = CUPTI_AutoRange,
        .replayMode = CUPTI_KernelReplay,
        .maxRangesPerPass = 1,  // each kernel has its own; more only makes them slower
        .numNestingLevels = 1,
        .minNestingLevel = 1,
        .targetNestingLevel = 1};
    check(cuptiRangeProfilerSetConfig(&configure), "set up the counters");
    most_ranges_ = most_ranges;
}

void RangeProfilerSession::clear_data() {
    CUpti_RangeProfiler_CounterDataImage_Initialize_Params clear{
        .structSize = CUpti_RangeProfiler_CounterDataImage_Initialize_Params_STRUCT_SIZE,
        .pRangeProfilerObject = profiler_.get(),
        .counterDataSize = data_.size(),
        .pCounterData = data_.data()};
    check(cuptiRangeProfilerCounterDataImageInitialize(&clear), "clear the counters' data");
}

void RangeProfilerSession::start(std::size_t most_ranges) {
    if (most_ranges != most_ranges_) make_room(most_ranges);
    CUpti_RangeProfiler_Start_Params start{
        .structSize = CUpti_RangeProfiler_Start_Params_STRUCT_SIZE,
        .pRangeProfilerObject = profiler_.get()};
    check(cuptiRangeProfilerStart(&start), "start the counters");
}

std::vector<std::vector<double>> RangeProfilerSession::stop() {
    CUpti_RangeProfiler_Stop_Params stop{.structSize = CUpti_RangeProfiler_Stop_Params_STRUCT_SIZE,
                                         .pRangeProfilerObject = profiler_.get()};
    check(cuptiRangeProfilerStop(&stop), "stop the counters");
    CUpti_RangeProfiler_DecodeData_Params decode{
        .structSize = CUpti_RangeProfiler_DecodeData_Params_STRUCT_SIZE,
        .pRangeProfilerObject = profiler_.get()};
    check(cuptiRangeProfilerDecodeData(&decode), "fetch the counters");
    if (decode.numOfRangeDropped > 0)
        throw std::runtime_error("a launch ran more kernels than when it was traced");
    CUpti_RangeProfiler_GetCounterDataInfo_Params info{
        .structSize = CUpti_RangeProfiler_GetCounterDataInfo_Params_STRUCT_SIZE,
        .pCounterDataImage = data_.data(),
        .counterDataImageSize = data_.size()};
    check(cuptiRangeProfilerGetCounterDataInfo(&info), "fetch the counters");
    std::vector<std::vector<double>> ranges(info.numTotalRanges);
    for (std::size_t i = 0; i < ranges.size(); ++i) ranges[i] = counters_->values(data_, i);
    clear_data();
    return ranges;
}

}  // namespace daisyflow::injected
