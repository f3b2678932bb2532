// The statuses of CUPTI and of the driver as exceptions that name the cause and the remedy.
#pragma once

#include <cuda.h>
#include <cupti_result.h>

#include <stdexcept>

namespace daisyflow::injected {

// An error that would recur at every later launch.
class PermanentError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

// `action` follows "cannot".
void check(CUptiResult status, const char* action);
void check(CUresult status, const char* action);

}  // namespace daisyflow::injected
