// Test data that the host and a device can each work out from an element's number.
// opencl/stream.cl has the same in OpenCL C.
#pragma once

#include <cstdint>

#ifdef __CUDACC__
#define DAISYFLOW_ANYWHERE __host__ __device__
#else
#define DAISYFLOW_ANYWHERE
#endif

namespace daisyflow::gpu {

// SplitMix64's output function: neighbouring numbers give unrelated bits.
DAISYFLOW_ANYWHERE inline std::uint64_t scrambled(std::uint64_t number) {
    std::uint64_t bits = (number + 1) * 0x9e3779b97f4a7c15U;
    bits = (bits ^ (bits >> 30U)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27U)) * 0x94d049bb133111ebU;
    return bits ^ (bits >> 31U);
}

// From 1 to 2^20, so that STREAM's results are exact in single precision, with or without FMA.
DAISYFLOW_ANYWHERE inline std::uint32_t pattern(std::uint64_t number) {
    return 1 + static_cast<std::uint32_t>((number * 0x9e3779b97f4a7c15U) >> 44U);
}

}  // namespace daisyflow::gpu
