// NVML, loaded at run time.
//
// It comes with the driver and its header with only some toolkits, so its callers declare the few
// types that they need. These have kept their form since the driver 450.
#pragma once

#include <fmt/core.h>

#include <cmath>
#include <string>

#include "base/error.h"
#include "kernels/shared_library_loader.h"

namespace daisyflow {

class Nvml {
public:
    using Gpu = void*;

    static constexpr int not_supported = 3;
    static constexpr int no_permission = 4;
    static constexpr int not_found = 6;
    static constexpr int function_not_found = 13;
    static constexpr int gpu_is_lost = 15;
    static constexpr int reset_required = 16;

    // Throws SystemError.
    Nvml() try : library_({"libnvidia-ml.so.1"}, "") {
        require(call("nvmlInit_v2"), "NVML does not start");
    } catch (const Unsupported&) {
        throw SystemError(
            "no NVIDIA driver here (libnvidia-ml.so.1 cannot be loaded); "
            "use a node with an NVIDIA GPU");
    }

    // NVML's status, of which 0 is success.
    template <typename... Arguments>
    [[nodiscard]] int call(const char* name, Arguments... arguments) const {
        auto* function = library_.find_or_null<int(Arguments...)>(name);
        return function == nullptr ? function_not_found : function(arguments...);
    }

    // What the call leaves in its last argument; NaN if it fails.
    template <typename Value, typename... Arguments>
    [[nodiscard]] double read(const char* name, Arguments... arguments) const {
        Value value = 0;
        return call(name, arguments..., &value) == 0 ? static_cast<double>(value) : NAN;
    }

    [[nodiscard]] std::string describe(int status) const {
        auto* text = library_.find_or_null<const char*(int)>("nvmlErrorString");
        return text == nullptr ? "no reason given" : text(status);
    }

    void require(int status, const std::string& otherwise) const {
        if (status == 0) return;
        throw SystemError(
            fmt::format("{} ({}); see whether nvidia-smi works", otherwise, describe(status)));
    }

private:
    SharedLibrary library_;
};

}  // namespace daisyflow
