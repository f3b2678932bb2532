// Some counters on one chip: which of them it has, how to set it up, and what its data means.
#pragma once

#include <cuda.h>
#include <cupti_profiler_host.h>

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "metrics/cuda/cupti_injection_protocol.h"

namespace daisyflow::injected {

using Image = std::vector<std::uint8_t>;

class CounterSet {
public:
    // For the current context. It needs the permission for counters, and that nobody holds them.
    CounterSet(CUcontext context, std::vector<WantedCounter> wanted);

    [[nodiscard]] std::vector<const char*> present() const;
    [[nodiscard]] const Image& configuration() const { return configuration_; }

    // One for each counter that was wanted; NaN for those that the chip lacks.
    [[nodiscard]] std::vector<double> values(const Image& data, std::size_t range) const;

private:
    struct Release {
        void operator()(CUpti_Profiler_Host_Object* host) const;
    };

    [[nodiscard]] bool is_known(const std::string& counter) const;
    bool start_over_with(std::vector<const char*> names, const char* chip);
    void select(const char* chip);

    std::vector<WantedCounter> wanted_;  // without a name where the chip lacks it
    Image availability_;
    std::unique_ptr<CUpti_Profiler_Host_Object, Release> host_;
    Image configuration_;
};

}  // namespace daisyflow::injected
