// What the spawn helper writes to descriptor 3 after it has started a child for its parent.
#pragma once

namespace daisyflow {

struct SpawnReply {
    int pid = 0;         // 0 or less if no child was started
    int error = 0;       // the errno if the child could not execute the program
    double started = 0;  // seconds by the steady clock
};

}  // namespace daisyflow
