// The start of a child process, directly or through the midwife. Waiting for it is not done here.
#pragma once

#include <sys/types.h>

#include "process/run_process.h"

namespace daisyflow {

// In a process group of its own.
class Child {
public:
    // Throws CannotStart.
    explicit Child(const Launch& launch);
    Child(const Child&) = delete;
    Child& operator=(const Child&) = delete;
    ~Child() { stop_spawn_helper(); }

    [[nodiscard]] bool used_spawn_helper() const { return spawn_helper_ > 0; }

    pid_t pid = 0;
    double started = 0;  // by steady_time()

private:
    // False where that cannot be done, as under an emulator.
    bool start_through_helper(const Launch& launch);
    void stop_spawn_helper();

    Descriptor channel_;
    pid_t spawn_helper_ = 0;
};

}  // namespace daisyflow
