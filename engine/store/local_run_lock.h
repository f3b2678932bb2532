// The local runs of one user take turns at building and measuring, whatever their DAISYFLOW_HOME,
// since they would slow each other down. The turn is a lock on a file of this machine, which the
// system releases when its holder ends.
#pragma once

#include <functional>
#include <string>

#include "base/files.h"

namespace daisyflow {

inline constexpr const char* lock_file_variable = "DAISYFLOW_LOCK_FILE";

[[nodiscard]] Path local_lock_file();

class LocalRunLock {
public:
    // Throws SystemError.
    explicit LocalRunLock(std::string run);

    // Call this before each build or case. After some seconds of holding the lock, it first lets a
    // waiting run have it. Returns false if `gives_up` returned true while it waited.
    [[nodiscard]] bool take(const std::function<bool()>& gives_up);

private:
    std::string run_;
    Descriptor file_;
    double taken_ = 0;  // by steady_time(); 0 while it is not held
};

// Returns the id of the run that holds the lock, or an empty string.
[[nodiscard]] std::string run_holding_local_lock();

}  // namespace daisyflow
