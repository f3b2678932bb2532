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

    // Called before each build or case. After some seconds of holding the turn, it first lets a run
    // that waits have it. False if `gives_up` said so before the turn came.
    [[nodiscard]] bool take(const std::function<bool()>& gives_up);

private:
    std::string run_;
    Descriptor file_;
    double taken_ = 0;  // by steady_time(); 0 while it is not held
};

// The id of the run whose turn it is; empty if there is none.
[[nodiscard]] std::string run_holding_local_lock();

}  // namespace daisyflow
