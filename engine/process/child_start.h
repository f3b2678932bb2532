// Starts a child process, directly or through the spawn helper. run_process.h waits for it.
#pragma once

#include <sys/types.h>

#include "process/run_process.h"

namespace daisyflow {

// The child gets a process group of its own.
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
    // Returns false if the helper cannot do it, for example under an emulator.
    bool start_through_helper(const Launch& launch);
    void stop_spawn_helper();

    Descriptor channel_;
    pid_t spawn_helper_ = 0;
};

}  // namespace daisyflow
